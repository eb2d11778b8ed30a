#include "tasks/session/variable_handover.h"

#include "tasks/core/flow.h"

namespace millrace {
namespace {

constexpr std::string_view kVariablesMark = "variables";
constexpr std::string_view kHandedOverMark = "saved variables";

std::string variables_mark_name(const TaskContext& context) {
  return context.workflow + "." + context.task;
}

}  // namespace

void commit_variables(Target& target, const TaskContext& context, const Effects& set) {
  if (set.variables.empty()) return;
  target.ledger().set_mark(kVariablesMark, variables_mark_name(context), set.to_json());
}

bool hand_variables_to_history(Target& target, const TaskContext& context, const StopFlag& stop) {
  Ledger& ledger = target.ledger();
  const std::string name = variables_mark_name(context);
  target.begin(stop);
  const Effects fresh = Effects::from_json(ledger.mark(kVariablesMark, name).value_or(""));
  Effects handed = Effects::from_json(ledger.mark(kHandedOverMark, name).value_or(""));
  target.commit();  // a killed run's commit may be visible but not durable

  const bool changed = context.flow.save_now(fresh.variables);
  context.flow.require_remembered(handed.variables);
  if (fresh.variables.empty()) return false;

  for (const auto& [variable, value] : fresh.variables) handed.variables[variable] = value;
  target.begin(stop);
  ledger.set_mark(kVariablesMark, name, std::nullopt);
  ledger.set_mark(kHandedOverMark, name, handed.to_json());
  target.commit();
  return changed;
}

}  // namespace millrace
