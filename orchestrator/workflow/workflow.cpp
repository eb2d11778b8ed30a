#include "orchestrator/workflow/workflow.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/workflow/parameters.h"
#include "orchestrator/workflow/yaml_file.h"
#include "tasks/core/limits.h"
#include "tasks/core/paths.h"

namespace millrace {
namespace {

bool loads_pass(const OneOf<Task>& task) {
  return task.chosen->pass_use() == PassUse::loads;
}

void check_tasks(const Workflow& workflow, Settings& settings) {
  std::set<std::string> names;
  for (const auto* list : {&workflow.setup, &workflow.tasks, &workflow.finish}) {
    for (const OneOf<Task>& task : *list) {
      if (!names.insert(task.chosen->name).second) {
        settings.reject(task.at, fmt::format("two tasks are named '{}'", task.chosen->name));
      }
      if (loads_pass(task) && !(workflow.staging && list == &workflow.tasks)) {
        settings.reject(task.at,
                        "this session has no files to read; give its step a `file` or a `list`, "
                        "or put it under `tasks` of a workflow with `staging`");
      }
    }
  }
  if (workflow.tasks.empty()) {
    settings.reject("tasks", "a workflow needs at least one task");
  } else if (workflow.staging && std::ranges::none_of(workflow.tasks, loads_pass)) {
    settings.reject("staging",
                    "no task reads the staged files, so they would be archived unread; remove "
                    "`file` or `list` from a step");
  }
}

// Parameters are read first and in order, so that each may use those above it.
void read_parameters(const SettingNode& root, const std::map<std::string, std::string>& overrides,
                     Parameters& parameters, SettingsContext& context) {
  const SettingNode* declared = root.find("parameters");
  for (std::size_t i = 0; declared != nullptr && i < declared->children.size(); ++i) {
    const SettingNode& node = declared->children[i];
    const auto given = overrides.find(node.key);
    parameters.set(node.key, given != overrides.end() ? given->second : "?");
    if (given != overrides.end()) continue;
    context.attempt(node.at, [&] {
      if (node.form == SettingNode::Form::nothing) {
        throw Error(fmt::format("the parameter '{0}' has no default; give -p {0}=VALUE", node.key));
      }
      parameters.set(node.key, context.scalar(node));
    });
  }
  for (const auto& given : overrides) {
    if (parameters.has(given.first)) continue;
    context.diagnostics.push_back(
        {declared != nullptr ? declared->key_at : root.at,
         fmt::format("-p names {}, which is not among the parameters; {}", in_quotes(given.first),
                     suggestion(given.first, parameters.names()))});
  }
}

// Stands in for a setting that was read ahead of the others.
struct ReadEarlier {};

}  // namespace

template <>
struct SettingType<ReadEarlier> : ScalarSetting<ReadEarlier> {
  static constexpr std::string_view kLabel = "text";
  static void read(const SettingNode& /*node*/, ReadEarlier& /*field*/, SettingsContext& /*c*/) {}
};

void Workflow::declare(Settings& settings) {
  std::vector<Named<ReadEarlier>> parameters;
  settings.optional("name", name, "Default: the file's name without its extension.");
  settings.optional("folder", folder, "A label that groups workflows.");
  settings.optional("parameters", parameters,
                    "Values for `${name}` in settings, with their defaults. `-p` overrides them.");
  settings.optional("staging", staging,
                    "With this, `tasks` run once per pass until no file is ready.");
  settings.optional("setup", setup, "Tasks that run once, first.");
  settings.required("tasks", tasks, "The tasks, in order.");
  settings.optional("finish", finish, "Tasks that run once, last, unless the run has failed.");
  if (settings.read_cleanly()) check_tasks(*this, settings);
}

std::set<std::string> Workflow::task_names() const {
  std::set<std::string> names;
  for (const auto* list : {&setup, &tasks, &finish}) {
    for (const OneOf<Task>& task : *list) names.insert(task.chosen->name);
  }
  return names;
}

std::set<std::string> Workflow::own_files() const {
  std::set<std::string> files{path};
  for (const auto* list : {&setup, &tasks, &finish}) {
    for (const OneOf<Task>& task : *list) {
      for (std::string& file : task.chosen->own_files()) files.insert(std::move(file));
    }
  }
  return files;
}

Workflow read_workflow(const std::string& file,
                       const std::map<std::string, std::string>& overrides) {
  Workflow workflow{.name = stem_of(file), .path = real_path(file)};
  std::string text;
  try {
    const auto info = system_disk().stat(workflow.path);
    if (info && info->size > 16 * kMiB) throw Error(file + " is larger than a workflow's 16 MiB");
    text = system_disk().read_all(workflow.path);
  } catch (const Error& error) {
    throw UsageError(fmt::format("error: {}", error.what()));
  }

  Parameters parameters;
  SettingsContext context{parent_of(workflow.path),
                          [&](std::string_view raw) { return parameters.substitute(raw); }};
  const SettingNode root = parse_yaml(text, context.diagnostics);
  if (root.form != SettingNode::Form::nothing || context.diagnostics.empty()) {
    read_parameters(root, overrides, parameters, context);
    context.attempt(root.at, [&] { SettingType<Workflow>::read(root, workflow, context); });
  }
  workflow.secrets = parameters.secrets();
  if (context.diagnostics.empty()) return workflow;
  for (Diagnostic& diagnostic : context.diagnostics) {
    diagnostic.message = workflow.secrets.hide(diagnostic.message);
  }
  throw UsageError(render_diagnostics(file, text, std::move(context.diagnostics)));
}

}  // namespace millrace
