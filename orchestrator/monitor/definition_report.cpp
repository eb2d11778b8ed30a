#include "orchestrator/monitor/definition_report.h"

#include "orchestrator/monitor/schedule_words.h"
#include "orchestrator/monitor/shown_yaml.h"
#include "orchestrator/state/record_json.h"
#include "orchestrator/workflow/workflow_file.h"
#include "tasks/settings/yaml.h"

namespace millrace {

boost::json::object definition_report(const std::string& path) {
  boost::json::object report{
      {"path", json_text(path)}, {"text", nullptr}, {"schedule", nullptr}, {"deadline", nullptr}};
  try {
    const std::string text = system_disk().read_all(path);
    const Workflow workflow = WorkflowFile(path, text).check();
    Scope scope(workflow.definitions);
    SettingsContext context = scope.settings_context();
    const SettingNode root = parse_yaml(text, context.diagnostics);
    // YAML may also be UTF-16, in which no secret would be found.
    if (text.find('\0') == std::string::npos)
      report["text"] = json_text(shown_yaml(text, root, workflow));
    for (const std::string_view key : {"schedule", "deadline"}) {
      const SettingNode* node = root.find(key);
      if (node != nullptr && node->form != SettingNode::Form::nothing)
        report[key] = json_text(workflow.secrets.hide(schedule_in_words(*node, context)));
    }
  } catch (const Error&) {
    // The workflow's problems have the error.
  }
  return report;
}

}  // namespace millrace
