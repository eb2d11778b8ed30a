#include "orchestrator/runner/given_values.h"

#include <algorithm>

#include "orchestrator/workflow/shaping_values.h"
#include "orchestrator/workflow/workflow_file.h"

namespace millrace {
namespace {

// True if the task runs a workflow that has a secret setting, at any depth, or that cannot be read.
bool may_pass_on_secrets(const TaskEntry& entry) {
  const auto path = entry.task->references().workflow;
  if (!path) return false;
  try {
    const Workflow child = WorkflowFile(*path).check();
    return !child.secret_settings.empty() ||
           std::ranges::any_of(child.all_tasks(),
                               [](const TaskEntry* task) { return may_pass_on_secrets(*task); });
  } catch (const UsageError&) {
    return true;
  }
}

NamedValues harmless_values(Workflow workflow, const std::set<std::string>& names) {
  const std::vector<const TaskEntry*> tasks = workflow.all_tasks();
  if (tasks.empty()) return {};
  for (const TaskEntry* entry : tasks) {
    const SettingNode* passed = entry->node.find("parameters");
    if (passed == nullptr || !may_pass_on_secrets(*entry)) continue;
    for (const SettingNode& value : passed->children)
      workflow.secret_settings.push_back(value.text);
  }
  const Definitions& definitions = workflow.definitions;
  const TaskEntry no_task{.task = tasks[0]->task};
  Scope scope(definitions, no_task, nullptr, nullptr);
  scope.remembered = {definitions.overrides.begin(), definitions.overrides.end()};
  return values_from(values_to_keep(workflow, names, scope));
}

}  // namespace

GivenValues given_values(const Workflow& workflow) {
  if (workflow.definitions.overrides.empty()) return {};
  std::set<std::string> names;
  for (const auto& [name, value] : workflow.definitions.overrides) names.insert(name);
  NamedValues harmless = harmless_values(workflow, names);
  GivenValues values;
  for (const std::string& name : workflow.definitions.override_names)
    values[name] = harmless[plain_name(name)];
  return values;
}

std::set<std::string> names_that_may_be_secret(const Workflow& workflow) {
  std::set<std::string> names;
  for (const Parameter& each : workflow.definitions.parameters) names.insert(plain_name(each.name));
  for (const auto& each : workflow.definitions.variables) names.insert(plain_name(each.name));
  for (const auto& [name, value] : harmless_values(workflow, names)) names.erase(name);
  return names;
}

}  // namespace millrace
