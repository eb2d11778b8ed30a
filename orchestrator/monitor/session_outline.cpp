#include "orchestrator/monitor/session_outline.h"

#include <algorithm>

#include "orchestrator/state/record_json.h"
#include "tasks/session/plan/planner.h"

namespace millrace {
namespace {

namespace json = boost::json;

// A session keeps its settings to itself, so they are read again from its part of the file.
class SessionReading {
 public:
  SessionReading(const Workflow& workflow, const TaskEntry& session)
      : scope_(workflow.definitions, session, nullptr, nullptr),
        context_(scope_.settings_context()) {
    context_.attempt(session.node.at, [&] {
      Settings reader(session.node, context_, "session");
      settings_.declare(reader);
    });
  }

  const SessionSettings& settings() const { return settings_; }

  // The plan borrows the settings.
  std::optional<Plan> plan() {
    if (!context_.diagnostics.empty()) return std::nullopt;
    try {
      return plan_settings(settings_, {.find_name = context_.find_name,
                                       .dialect = context_.dialect,
                                       .powercenter = settings_.powercenter.get()});
    } catch (const Error&) {
      return std::nullopt;
    }
  }

 private:
  Scope scope_;
  SettingsContext context_;
  SessionSettings settings_;
};

// Without a mapping, the planner cannot follow streams until a file has shown the tables. A name
// that is no earlier step's is then taken for a table of the first reader that has no mapping.
std::set<std::string> likely_sources(const Plan& plan, std::size_t index) {
  const Transform& transform = *plan.steps[index].transform;
  std::vector<PlacedText> inputs = transform.inputs();
  if (const auto side = transform.side_input()) inputs.push_back(*side);
  const auto end = plan.steps.begin() + static_cast<std::ptrdiff_t>(index);
  std::set<std::string> names;
  for (const PlacedText& input : inputs) {
    auto source = std::find_if(plan.steps.begin(), end, [&](const PlannedStep& step) {
      return equal_ignoring_case(step.step().name, input.text.substr(0, input.text.find('.')));
    });
    if (input.text.empty() && index > 0) source = end - 1;
    if (source == end) {
      source = std::find_if(plan.steps.begin(), end, [](const PlannedStep& step) {
        return step.reader != nullptr && step.outputs.empty();
      });
    }
    if (source != end) names.insert(source->step().name);
  }
  return names;
}

json::array sources_of(const Plan& plan, std::size_t index) {
  const PlannedStep& step = plan.steps[index];
  std::set<std::string> names;
  for (const std::size_t input : step.inputs) names.insert(plan.producer_of(input).step().name);
  if (plan.is_provisional && step.transform && names.empty()) names = likely_sources(plan, index);
  json::array sources;
  for (const std::string& name : names) sources.push_back(json_text(name));
  return sources;
}

json::array steps_of(const Plan& plan) {
  const std::vector<OneOf<Step>>& declared = plan.settings->steps;
  json::array steps;
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    steps.push_back({{"name", json_text(plan.steps[index].step().name)},
                     {"type", index < declared.size() ? declared[index].type : "write_table"},
                     {"needs", sources_of(plan, index)}});
  }
  return steps;
}

}  // namespace

json::array steps_report(const Workflow& workflow, const std::optional<std::string>& task) {
  json::array sessions;
  for (const TaskEntry* entry : workflow.all_tasks()) {
    if (!entry->task->is_session() || task.value_or(entry->name) != entry->name) continue;
    SessionReading session(workflow, *entry);
    const std::optional<Plan> plan = session.plan();
    sessions.push_back(
        {{"session", json_text(entry->name)}, {"steps", plan ? steps_of(*plan) : json::array()}});
  }
  return sessions;
}

std::vector<RejectsTable> rejects_tables(const Workflow& workflow) {
  std::vector<RejectsTable> tables;
  for (const TaskEntry* entry : workflow.all_tasks()) {
    if (!entry->task->is_session()) continue;
    const SessionReading session(workflow, *entry);
    if (session.settings().on_error == OnRowError::reject)
      tables.push_back({session.settings().rejects_table, session.settings().into});
  }
  return tables;
}

}  // namespace millrace
