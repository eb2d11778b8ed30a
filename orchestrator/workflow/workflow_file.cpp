#include "orchestrator/workflow/workflow_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/workflow/connections.h"
#include "orchestrator/workflow/likely_mistakes.h"
#include "orchestrator/workflow/profiles.h"
#include "orchestrator/workflow/task_checks.h"
#include "orchestrator/workflow/written_secrets.h"
#include "orchestrator/workflow/yaml_file.h"
#include "tasks/settings/relocation.h"
#include "tasks/system/hash.h"
#include "tasks/system/limits.h"
#include "tasks/system/paths.h"

namespace millrace {

// One reading of the file. Names come first, since every other setting may use them.
class WorkflowFile::Reading {
 public:
  // `callers` are the files whose `workflow` tasks led here.
  Reading(const WorkflowFile& file, const StartValues& values, bool to_run,
          std::vector<std::string> callers = {})
      : file_(file), values_(values), to_run_(to_run), callers_(std::move(callers)) {}

  Workflow run() {
    root_ = parse_yaml(file_.text_, diagnostics_);
    if (is_blank(file_.text_))
      diagnostics_.push_back(
          {{1, 1}, "the file is empty; `millrace init SAMPLE` drafts a workflow"});
    if (root_.form != SettingNode::Form::nothing || diagnostics_.empty()) {
      read_names();
      read_parameter_file();
      read_connection_names();
      read_settings();
      workflow_.given_settle = values_.settle;
      if (workflow_.staging && values_.settle) workflow_.staging->settle = *values_.settle;
      if (workflow_.staging && values_.relocation != nullptr) relocate(*workflow_.staging);
      workflow_.given_pgp = values_.pgp;
      if (workflow_.staging && values_.pgp) {
        std::optional<DecryptionSettings>& own = workflow_.staging->pgp;
        (own ? *own : own.emplace()).overrule(*values_.pgp);
      }
      workflow_.secret_settings = secret_settings(root_);
      hide_secrets_of_commands(root_, workflow_.secrets);
      check_connections();
      collect_session_variables();
      check_names();
      read_and_link_tasks(workflow_, diagnostics_, missing_);
      check_environment_names();
      if (diagnostics_.empty()) check_children();
    }
    if (!diagnostics_.empty()) {
      for (Diagnostic& each : diagnostics_) each.message = workflow_.secrets.hide(each.message);
      throw UsageError(render_diagnostics(file_.shown_, file_.text_, std::move(diagnostics_)));
    }
    if (to_run_ && !missing_.empty()) {
      throw ParameterMissing(
          fmt::format("{}: error: there is no value for {}; give it in a parameter file under "
                      "[{}], or with `millrace run -p {}=VALUE`",
                      file_.shown_, join({missing_.begin(), missing_.end()}, ", "),
                      definitions_.headings.own[0],
                      missing_.begin()->substr(missing_.begin()->starts_with('$') ? 1 : 0)));
    }
    for (std::string& warning : workflow_.warnings)
      warning = without_secrets(std::move(warning), file_.text_);
    return std::move(workflow_);
  }

 private:
  // Runs `action` with the names as they are known so far.
  void with_scope(Position at, const std::function<void(Scope&, SettingsContext&)>& action) {
    Scope scope(definitions_);
    SettingsContext context = scope.settings_context();
    context.attempt(at, [&] { action(scope, context); });
    drop_premature(context.diagnostics);
    diagnostics_.insert(diagnostics_.end(), context.diagnostics.begin(), context.diagnostics.end());
    missing_.merge(scope.missing);
    workflow_.secrets.add(scope.secrets);
  }

  void read_early(std::string_view key, std::string& value) {
    const SettingNode* node = root_.find(key);
    if (node == nullptr) return;
    with_scope(node->at,
               [&](Scope& /*scope*/, SettingsContext& context) { value = context.scalar(*node); });
  }

  void read_names() {
    workflow_.path = file_.path_;
    definitions_ = {.workflow = stem_of(file_.shown_),
                    .folder = "default",
                    .root = parent_of(file_.path_),
                    .service = values_.service,
                    .instance = values_.instance,
                    .relocation = values_.relocation};
    for (const auto& [name, value] : values_.overrides) {
      definitions_.overrides[plain_name(name)] = value;
      definitions_.override_names.push_back(name);
    }
    if (const SettingNode* parameters = root_.find("parameters")) {
      for (const SettingNode& node : parameters->children) {
        with_scope(node.at, [&](Scope& /*scope*/, SettingsContext& /*context*/) {
          if (definitions_.parameter(node.key) != nullptr)
            throw Error("names ignore case, so this one is given twice");
          definitions_.parameters.push_back(parameter_from(node));
        });
      }
    }
    if (const SettingNode* profiles = root_.find("profiles")) {
      with_scope(profiles->key_at, [&](Scope& /*scope*/, SettingsContext& context) {
        apply_profile(*profiles, definitions_.parameters, context);
      });
    }
    read_early("name", definitions_.workflow);
    read_early("folder", definitions_.folder);

    Headings& headings = definitions_.headings;
    headings.shared = values_.inherited_headings;
    if (headings.shared.empty()) headings.shared = {"Global", "Service:" + values_.service};
    headings.own = {fmt::format("{}.WF:{}", definitions_.folder, definitions_.workflow)};
    headings.own.insert(headings.own.end(), values_.worklet_headings.begin(),
                        values_.worklet_headings.end());
  }

  void read_parameter_file() {
    definitions_.file = values_.inherited_file;
    if (definitions_.file) return;
    std::string path;
    if (values_.parameter_path) {
      with_scope(root_.at, [&](Scope& /*scope*/, SettingsContext& context) {
        path = context.substitute(*values_.parameter_path);
      });
    } else {
      read_early("parameter_file", path);
    }
    if (path.empty()) return;
    workflow_.parameter_path = real_path(path, definitions_.root);
    if (!values_.parameter_text && !to_run_ && !system_disk().stat(workflow_.parameter_path))
      return;
    const std::string text = values_.parameter_text
                                 ? *values_.parameter_text
                                 : ParameterFile::read_text(workflow_.parameter_path);
    with_scope(root_.at, [&](Scope& /*scope*/, SettingsContext& /*context*/) {
      definitions_.file = std::make_shared<ParameterFile>(text, path);
      workflow_.warnings = definitions_.file->warnings();
      workflow_.parameter_hash = content_hash(text);
    });
  }

  void read_connection_names() {
    const SettingNode* node = root_.find("connections");
    if (node == nullptr) return;
    with_scope(node->at, [&](Scope& /*scope*/, SettingsContext& context) {
      read_connections(*node, context, definitions_, [&](const std::string& path) {
        workflow_.connection_files.push_back(path);
        if (values_.before_reading) values_.before_reading(path);
      });
    });
  }

  void check_connections() {
    for (const NamedDatabase& each :
         definitions_.connections.value_or(std::vector<NamedDatabase>()))
      std::ranges::move(secret_settings(each.node), std::back_inserter(workflow_.secret_settings));
    for (const TaskEntry* entry : workflow_.all_tasks()) {
      for (const std::string_view key : {"into", "database"}) {
        const SettingNode* node = entry->node.find(key);
        const std::string doubt = node != nullptr ? doubt_about_database(definitions_, *node) : "";
        if (!doubt.empty()) workflow_.warnings.push_back(doubt);
      }
    }
  }

  void read_settings() {
    with_scope(root_.at, [&](Scope& /*scope*/, SettingsContext& context) {
      SettingType<Workflow>::read(root_, workflow_, context);
    });
    // Commands get every parameter, so each needs a value even if no setting names it.
    if (const SettingNode* parameters = root_.find("parameters")) {
      for (const SettingNode& node : parameters->children) {
        with_scope(node.at, [&](Scope& scope, SettingsContext& /*context*/) {
          scope.find("$$" + node.key);
          if (definitions_.file || has_task_files())
            scope.missing.clear();  // one task may be given it
        });
      }
    }
  }

  // A test's files are all there, and whole.
  void relocate(StagingSettings& staging) const {
    staging.path = {values_.relocation->staging(staging.path.path)};
    staging.archive = staging.quarantine = {};
    staging.settle = {};
    staging.marker.reset();
    staging.min_files = {};
    staging.keep_archive.reset();
    staging.complete();
  }

  bool has_task_files() const {
    return std::ranges::any_of(workflow_.all_tasks(), [](const TaskEntry* entry) {
      return entry->node.find("parameter_file") != nullptr;
    });
  }

  void collect_session_variables() {
    for (const TaskEntry* entry : workflow_.all_tasks()) {
      for (const Named<SessionVariable>& variable : entry->own.variables) {
        if (definitions_.session_variable(entry->name, variable.name) != nullptr)
          diagnostics_.push_back({variable.at, "names ignore case, so this one is given twice"});
        definitions_.session_variables.push_back(
            {entry->name + "." + plain_name(variable.name), variable.value, variable.at});
      }
    }
  }

  // By its own name, or as SESSION.NAME.
  bool is_session_variable(const std::string& name) const {
    return std::ranges::any_of(definitions_.session_variables, [&](const auto& variable) {
      return ends_with_ignoring_case("." + variable.name, "." + plain_name(name));
    });
  }

  void check_names() {
    std::vector<std::string> names;
    for (const Parameter& parameter : definitions_.parameters) names.push_back(parameter.name);
    for (const Named<Variable>& variable : definitions_.variables) {
      names.push_back(variable.name);
      with_scope(variable.at, [&](Scope& scope, SettingsContext& /*context*/) {
        if (definitions_.parameter(variable.name) != nullptr ||
            definitions_.variable(variable.name) != &variable) {
          throw Error("a parameter or another variable has this name, in some letter case");
        }
        try {
          if (const auto given = scope.given("$$" + plain_name(variable.name)))
            expression::Value::parse(*given, variable.value.type);
        } catch (const Error& error) {
          const bool overridden = definitions_.overrides.contains(plain_name(variable.name));
          throw Error(fmt::format("the value that {} gives: {}",
                                  overridden ? "-p" : shown_path(workflow_.parameter_path),
                                  error.what()));
        }
      });
    }
    const SettingNode* declared = root_.find("parameters");
    for (const std::string& name : definitions_.override_names) {
      if (definitions_.parameter(name) != nullptr || definitions_.variable(name) != nullptr ||
          is_session_variable(name) || is_session_parameter(name) ||
          plain_name(name).starts_with("pm")) {
        continue;
      }
      diagnostics_.push_back(
          {declared != nullptr ? declared->key_at : root_.at,
           fmt::format("{} is given a value, but is not among the parameters; {}", in_quotes(name),
                       suggestion(name, names))});
    }
    check_headings();
  }

  void check_environment_names() {
    if (std::ranges::count(workflow_.all_tasks(), "command", &TaskEntry::type) == 0) return;
    for (const std::string_view key : {"parameters", "variables"}) {
      const SettingNode* declared = root_.find(key);
      for (std::size_t i = 0; declared != nullptr && i < declared->children.size(); ++i) {
        const SettingNode& node = declared->children[i];
        with_scope(node.key_at, [&](Scope& /*scope*/, SettingsContext& /*context*/) {
          check_environment_name(node.key);
        });
      }
    }
  }

  // A misspelt heading would quietly run the workflow on its defaults.
  void check_headings() {
    if (!definitions_.file || values_.inherited_file) return;
    std::vector<std::string> headings = definitions_.headings.of_workflow();
    for (const TaskEntry* entry : workflow_.all_tasks()) {
      std::ranges::copy(definitions_.headings.of_task(definitions_.folder, entry->name),
                        std::back_inserter(headings));
    }
    for (const std::string& heading : definitions_.file->near_misses(headings)) {
      workflow_.warnings.push_back(fmt::format(
          "the parameter file's [{}] is not used: letter case counts in headings", heading));
    }
    if (definitions_.file->has_any(headings)) return;
    workflow_.warnings.push_back(
        fmt::format("the parameter file has no section for [{}]", definitions_.headings.own[0]));
  }

  void check_children() {
    callers_.push_back(file_.path_);
    for (auto* list : {&workflow_.setup, &workflow_.tasks, &workflow_.finish,
                       &workflow_.on_quarantine, &workflow_.on_failure, &workflow_.on_late}) {
      for (TaskEntry& entry : *list) check_child(entry);
    }
  }

  void check_child(TaskEntry& entry) {
    const auto path = entry.task->references().workflow;
    if (!path || path->find(kNotKnownYet) != std::string::npos) return;
    with_scope(entry.node.at, [&](Scope& /*scope*/, SettingsContext& /*context*/) {
      if (std::ranges::count(callers_, *path) > 0) {
        throw Error(fmt::format("{} would run itself without end; use `staging` to loop",
                                shown_path(*path)));
      }
      try {
        const StartValues values{.relocation = values_.relocation};
        const Workflow child =
            Reading(WorkflowFile(shown_path(*path)), values, false, callers_).run();
        for (const TaskEntry* task : child.all_tasks()) {
          for (const SqlSetting* sql : task->sql()) entry.child_sql.push_back(*sql);
          for (const SqlSetting* sql : task->task->references().sql)
            entry.child_sql.push_back(*sql);
          entry.child_has_command |= task->runs_command();
        }
      } catch (const UsageError& error) {
        throw Error(
            fmt::format("the workflow that this task runs is not valid:\n{}", error.what()));
      }
    });
  }

  const WorkflowFile& file_;
  const StartValues& values_;
  bool to_run_;
  std::vector<std::string> callers_;
  SettingNode root_;
  Workflow workflow_;
  Definitions& definitions_ = workflow_.definitions;
  std::vector<Diagnostic> diagnostics_;
  std::set<std::string> missing_;
};

void StartValues::set_override(const std::string& name, std::string value) {
  std::erase_if(overrides,
                [&](const auto& given) { return plain_name(given.first) == plain_name(name); });
  overrides[name] = std::move(value);
}

WorkflowFile::WorkflowFile(std::string file) : shown_(std::move(file)), path_(real_path(shown_)) {
  try {
    const auto info = system_disk().stat(path_);
    if (info && info->size > 16 * kMiB) throw Error(shown_ + " is larger than a workflow's 16 MiB");
    text_ = system_disk().read_all(path_);
  } catch (const Error& error) {
    throw UsageError(fmt::format("error: {}", error.what()));
  }
}

WorkflowFile::WorkflowFile(std::string file, std::string text)
    : shown_(std::move(file)), path_(real_path(shown_)), text_(std::move(text)) {}

std::vector<WorkflowTest> WorkflowFile::tests() const {
  SettingsContext context{parent_of(path_)};
  const SettingNode root = parse_yaml(text_, context.diagnostics);
  WorkflowTests tests;
  if (const SettingNode* node = root.find("tests"))
    context.attempt(node->at, [&] { SettingType<WorkflowTests>::read(*node, tests, context); });
  if (context.diagnostics.empty()) return std::move(tests.all);
  throw UsageError(render_diagnostics(shown_, text_, std::move(context.diagnostics)));
}

bool WorkflowFile::has_only_connections() const {
  std::vector<Diagnostic> ignored;
  return is_connections_file(parse_yaml(text_, ignored));
}

Workflow WorkflowFile::read(const StartValues& values) const {
  return Reading(*this, values, true).run();
}

Workflow WorkflowFile::read_for_past_deliveries(const StartValues& values) const {
  try {
    return read(values);
  } catch (const ParameterMissing&) {
    Workflow workflow = check(values);
    if (!workflow.staging) throw;
    const StagingSettings& staging = *workflow.staging;
    std::string places =
        workflow.name() + staging.path.path + staging.archive.path + staging.quarantine.path;
    for (const TaskEntry& entry : workflow.tasks) {
      const DatabaseSetting* into = entry.task->references().database;
      if (into != nullptr) places += into->name + into->url + into->schema + into->ledger_schema;
    }
    if (places.find(kNotKnownYet) != std::string::npos) throw;
    return workflow;
  }
}

Workflow WorkflowFile::check(const StartValues& values) const {
  return Reading(*this, values, false).run();
}

bool is_workflow_file(const std::string& name) {
  return ends_with_ignoring_case(name, ".yaml") || ends_with_ignoring_case(name, ".yml");
}

}  // namespace millrace
