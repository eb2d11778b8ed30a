#include "orchestrator/workflow/scope.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <utility>

#include "orchestrator/workflow/builtin_names.h"
#include "orchestrator/workflow/connections.h"
#include "orchestrator/workflow/task_entry.h"
#include "orchestrator/workflow/written_secrets.h"
#include "tasks/expression/cells.h"
#include "tasks/settings/relocation.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

using expression::Type;

bool is_name_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_';
}

template <typename Items, typename Projection = std::identity>
auto* find_ignoring_case(const Items& items, std::string_view name, Projection name_of = {}) {
  const auto found = std::ranges::find_if(items, [&](const auto& item) {
    return equal_ignoring_case(std::invoke(name_of, item), name);
  });
  return found != items.end() ? &*found : nullptr;
}

std::optional<std::string> value_in(const NamedValues& values, const std::string& name) {
  const auto found = values.find(name);
  return found != values.end() ? found->second : std::nullopt;
}

// PowerCenter writes dates month first, with any separator and maybe two digits for the year.
std::string with_usual_date(std::string text) {
  const std::size_t first = text.find_first_not_of("0123456789");
  const std::size_t second = text.find_first_not_of("0123456789", first + 1);
  if (first == 0 || first > 2 || second == std::string::npos) return text;
  text[first] = text[second] = '/';
  if (std::min(text.find_first_not_of("0123456789", second + 1), text.size()) == second + 3) {
    text.insert(second + 1, text[second + 1] < '5' ? "20" : "19");
  }
  return text;
}

// A value is hidden for its name, or because it names a database together with its password.
void hide_passwords(const std::map<std::string, std::string>& values, Secrets& secrets) {
  for (const auto& [name, value] : values) {
    const bool is_database =
        lower(value).starts_with("odbc:") || value.find("://") != std::string::npos;
    if (is_database && has_written_secret(value)) secrets.add(value, "${" + plain_name(name) + "}");
    hide_if_named_secret(plain_name(name), value, secrets);
  }
}

}  // namespace

std::string environment_name(std::string_view name) {
  std::string result = "MILLRACE_";
  for (const char c : plain_name(name)) {
    result += is_name_character(c) ? static_cast<char>(std::toupper(c)) : '_';
  }
  return result;
}

Scope::Scope(const Definitions& definitions)
    : definitions_(definitions), dialect_(definitions.dialect) {
  secrets.spare(definitions.root);
  if (definitions.file)
    workflow_values_ = definitions.file->values(definitions.headings.of_workflow());
  hide_passwords(definitions.overrides, secrets);
  hide_passwords(workflow_values_, secrets);
  for (const Parameter& parameter : definitions.parameters) {
    if (parameter.fallback && !parameter.fallback->starts_with("${"))
      hide_if_named_secret(plain_name(parameter.name), *parameter.fallback, secrets);
  }
}

Scope::Scope(const Definitions& definitions, const TaskEntry& task, const RunFacts* facts,
             const ParameterFile* own_file)
    : Scope(definitions) {
  const auto own_headings =
      definitions.headings.of_task(definitions.folder, task.owner_of_values());
  dialect_ = task.dialect.value_or(dialect_);
  task_ = task.owner_of_values();
  facts_ = facts;
  own_file_ = own_file;
  if (definitions.file) task_values_ = definitions.file->values(own_headings);
  hide_passwords(task_values_, secrets);
  if (own_file == nullptr) return;
  // Where both files give a value, the workflow's wins.
  std::vector<std::string> headings = definitions.headings.of_workflow();
  headings.insert(headings.end(), own_headings.begin(), own_headings.end());
  for (auto& entry : own_file->values(headings)) {
    if (!workflow_values_.contains(entry.first)) task_values_.insert(std::move(entry));
  }
}

std::optional<Binding> Scope::find(std::string_view name) {
  std::optional<Binding> binding;
  if (const auto* word = find_ignoring_case(kStatusWords, name))
    return Binding{Type::text, std::string(*word)};
  if (equal_ignoring_case(name, "WORKFLOWSTARTTIME") ||
      equal_ignoring_case(name, "SESSSTARTTIME")) {
    used.insert(lower(name));
    return Binding{Type::date, clock_text(facts_ != nullptr ? start_time(name) : Time())};
  }
  if (name.starts_with("$$")) {
    binding = find_declared(name);
  } else if (const std::size_t dot = name.rfind('.'); dot != std::string_view::npos) {
    if (name[0] == '$')
      binding = find_dotted(lower(name.substr(1, dot - 1)), lower(name.substr(dot + 1)));
  } else if (name.starts_with('$')) {
    binding = find_builtin(name);
  }
  if (binding) used.insert(lower(name));
  return binding;
}

std::optional<std::string> Scope::from_file(const ParameterFile::Values& values,
                                            const std::string& key) {
  const auto found = values.find(key);
  if (found == values.end()) return std::nullopt;
  const bool outer = std::exchange(in_file_value_, true);
  std::string value = expand(found->second);
  in_file_value_ = outer;
  if (!key.starts_with("$$")) return value;
  const auto is_date = [](const auto* variable) {
    return variable != nullptr && variable->value.type == Type::date;
  };
  const auto* own = own_variable(key);
  return (own != nullptr ? is_date(own) : is_date(definitions_.variable(key)))
             ? with_usual_date(value)
             : value;
}

const Named<SessionVariable>* Scope::own_variable(std::string_view name) const {
  return task_ && sees_own_variables_ ? definitions_.session_variable(*task_, name) : nullptr;
}

std::vector<std::string> Scope::own_variable_names() const {
  std::vector<std::string> names;
  for (const Named<SessionVariable>& variable : definitions_.session_variables) {
    if (task_ && sees_own_variables_ && variable.name.starts_with(*task_ + "."))
      names.push_back(variable.name.substr(task_->size() + 1));
  }
  return names;
}

Scope Scope::without_own_variables() const {
  Scope outer = *this;
  outer.sees_own_variables_ = false;
  // What the session's own sections give such a name is meant for its variable.
  for (const std::string& name : own_variable_names()) outer.task_values_.erase("$$" + name);
  return outer;
}

std::optional<std::string> Scope::given(std::string_view name) {
  if (const auto found = remembered.find(plain_name(name)); found != remembered.end())
    return found->second;
  const auto* own = name.starts_with("$$") ? own_variable(name) : nullptr;
  const bool is_for_session = own != nullptr && definitions_.overrides.contains(lower(own->name));
  if (const auto found = definitions_.overrides.find(plain_name(is_for_session ? own->name : name));
      found != definitions_.overrides.end()) {
    // A workflow that runs this one as a task may have taken the value from the environment.
    if (definitions_.headings.own.size() > 1) ++secret_lookups_;
    return found->second;
  }
  auto value = from_file(task_values_, lower(name));
  return value ? value : from_file(workflow_values_, lower(name));
}

Binding Scope::find_own(const Named<SessionVariable>& variable, std::string_view name) {
  const std::string key = lower(variable.name);
  Binding binding{variable.value.type, given(name), variable.name};
  if (own_values.contains(key)) {
    binding.text = own_values.at(key);
  } else if (!binding.text) {
    binding.text = facts_ != nullptr ? value_in(facts_->variables, key) : std::string(kNotKnownYet);
  }
  return binding;
}

std::optional<Binding> Scope::find_declared(std::string_view name) {
  if (const auto* own = own_variable(name)) return find_own(*own, name);
  if (const Parameter* parameter = definitions_.parameter(name)) {
    if (auto value = given(name)) return Binding{parameter->type, std::move(value)};
    if (!parameter->fallback) return lacking(parameter->name, parameter->type);
    const bool outer = std::exchange(in_file_value_, false);
    Binding binding{parameter->type, expand(*parameter->fallback)};
    in_file_value_ = outer;
    return binding;
  }
  const Named<Variable>* variable = definitions_.variable(name);
  if (variable == nullptr || !task_) return std::nullopt;
  if (remembered.contains(plain_name(name)))
    return Binding{variable->value.type, given(name), variable->name};
  Binding binding{variable->value.type, from_file(task_values_, lower(name)), variable->name};
  if (!binding.text || definitions_.overrides.contains(plain_name(name))) {
    binding.text = facts_ != nullptr ? value_in(facts_->variables, plain_name(name))
                                     : std::string(kNotKnownYet);
  }
  return binding;
}

std::optional<Binding> Scope::find_builtin(std::string_view name) {
  if (const auto* fact = find_ignoring_case(kRunFactNames, name)) {
    if (*fact == "$PMWorkflowName") return Binding{Type::text, definitions_.workflow};
    if (*fact == "$PMFolderName") return Binding{Type::text, definitions_.folder};
    if (*fact == "$PMWorkflowRunInstanceName") return Binding{Type::text, definitions_.instance};
    if (fact->ends_with("ServiceName")) return Binding{Type::text, definitions_.service};
    if (!task_) return std::nullopt;
    if (*fact != "$PMWorkflowRunId") return Binding{Type::text, task_};
    return Binding{Type::text,
                   facts_ != nullptr ? std::to_string(named_run().id) : std::string(kNotKnownYet)};
  }
  const bool is_root = equal_ignoring_case(name, "$PMRootDir");
  const auto* folder = find_ignoring_case(kServiceFolders, name, &ServiceFolder::name);
  if (!is_root && folder == nullptr && !is_session_parameter(name) &&
      find_ignoring_case(kServiceSettings, name) == nullptr) {
    return std::nullopt;
  }
  if (auto value = given(name)) return Binding{Type::text, std::move(value)};
  if (is_root) return Binding{Type::text, definitions_.root};
  if (folder != nullptr)
    return Binding{Type::text, expand(fmt::format("$PMRootDir/{}", folder->below_root))};
  // A connection that is called DBConnection_X is the default of $DBConnection_X.
  if (const NamedDatabase* connection = definitions_.connection(name.substr(1)))
    return Binding{Type::text, connection->name};
  return lacking(name, Type::text);
}

std::optional<Binding> Scope::find_dotted(const std::string& owner, const std::string& field) {
  if (owner == "why" && task_ && (field == "reason" || field == "files" || field == "count")) {
    return Binding{field == "count" ? Type::integer : Type::text,
                   facts_ != nullptr ? value_in(facts_->alert, field) : std::string(kNotKnownYet)};
  }
  const bool of_pass = owner == "pass";
  const TypedName* known = of_pass ? find_ignoring_case(kPassFields, field, &TypedName::name)
                                   : find_ignoring_case(kTaskFields, field, &TypedName::name);
  if (!task_ || known == nullptr ||
      (!of_pass && find_ignoring_case(definitions_.tasks, owner) == nullptr)) {
    return std::nullopt;
  }
  if (facts_ == nullptr) return Binding{known->type, std::string(kNotKnownYet)};
  if (of_pass) return Binding{known->type, value_in(facts_->pass, field)};
  const auto task = facts_->tasks.find(owner);
  Binding binding{known->type,
                  task != facts_->tasks.end() ? value_in(task->second, field) : std::nullopt};
  if (!binding.text && field == "status") binding.text = "NOTSTARTED";
  if (binding.text && binding.type == Type::date)
    binding.text = clock_text(parse_utc_timestamp(*binding.text));
  return binding;
}

// In PowerCenter, a worklet is part of its workflow's run.
const RunStart& Scope::named_run() const {
  return dialect_ == Dialect::powercenter ? facts_->outermost : facts_->run;
}

Time Scope::start_time(std::string_view name) const {
  const auto task = facts_->tasks.find(lower(*task_));
  const bool is_own = dialect_ == Dialect::powercenter && task != facts_->tasks.end() &&
                      equal_ignoring_case(name, "SESSSTARTTIME");
  const std::optional<std::string> own =
      is_own ? value_in(task->second, "starttime") : std::nullopt;
  return own ? std::max(parse_utc_timestamp(*own), facts_->run.time) : named_run().time;
}

std::string Scope::clock_text(Time time) const {
  return expression::Value::date(expression::Date::on_clock(time, dialect_)).to_string();
}

Binding Scope::lacking(std::string_view name, Type type) {
  if (facts_ != nullptr) {
    throw Error(fmt::format(
        "{} has no value; give it in the parameter file, or with `millrace run -p`", name));
  }
  missing.emplace(name);
  return {type, std::string(kNotKnownYet)};
}

std::vector<std::string> Scope::known_names() const {
  std::vector<std::string> names(kStatusWords.begin(), kStatusWords.end());
  for (const Parameter& parameter : definitions_.parameters) names.push_back("$$" + parameter.name);
  if (!task_) return names;
  for (const auto& variable : definitions_.variables) names.push_back("$$" + variable.name);
  for (const std::string& name : own_variable_names()) names.push_back("$$" + name);
  for (const TypedName& field : kPassFields) names.push_back(fmt::format("$pass.{}", field.name));
  for (const std::string& task : definitions_.tasks) {
    for (const TypedName& field : kTaskFields)
      names.push_back(fmt::format("${}.{}", task, field.name));
  }
  return names;
}

Binding Scope::braced(const std::string& name) {
  if (name.starts_with("env.")) {
    // Whoever supplies a parameter file need not be entitled to our environment.
    if (in_file_value_) throw Error("a parameter file cannot use ${env.NAME}");
    if (definitions_.relocation != nullptr)
      return {Type::text, definitions_.relocation->environment(name.substr(4))};
    const char* value = std::getenv(&name[4]);
    if (value == nullptr)
      throw Error(fmt::format("the environment variable {} is not set", &name[4]));
    secrets.add(value, "${" + name + "}");
    ++secret_lookups_;
    return {Type::text, value};
  }
  if (auto binding = find("$$" + name)) return *binding;
  if (auto binding = find("$" + name)) return *binding;
  std::vector<std::string> names;
  for (const std::string& known : known_names()) {
    const bool same_kind =
        (known.find('.') == std::string::npos) == (name.find('.') == std::string::npos);
    if (known[0] == '$' && same_kind) names.push_back(known.substr(known.find_first_not_of('$')));
  }
  throw Error(
      fmt::format("there is no parameter {}; {}", in_quotes(name),
                  names.empty() ? "declare it under `parameters`" : suggestion(name, names)));
}

// Defaults and a parameter file's values may use other names. Nothing else is searched again, so
// a file's name can never be taken for one.
std::string Scope::expand(std::string_view text) {
  if (depth_ > 16) throw Error(fmt::format("{} is defined by itself", in_quotes(text)));
  ++depth_;
  try {
    std::string value =
        substitute(text, [](const Substituted& each) { return each.text.value_or(""); });
    --depth_;
    if (value.size() > 1U << 20U) throw Error("a parameter's value is past the limit of 1 MiB");
    return value;
  } catch (const Error&) {
    depth_ = 0;
    in_file_value_ = false;
    throw;
  }
}

// Any setting may be a path, which messages give in full. Once a run is under way, a variable could
// bring a secret along, so only the check of the workflow can vouch for a text.
void Scope::spare(const std::string& text) {
  if (facts_ != nullptr || text.empty() || text.size() > PATH_MAX) return;
  // A text that spells out a password must not shield it. One without these signs cannot have any.
  if (text.find_first_of(" :=") != std::string::npos && without_inline_secrets(text) != text)
    return;
  secrets.spare(text);
  secrets.spare(real_path(text, definitions_.root));
}

// `text` starts with a dollar sign.
Scope::Reference Scope::read_reference(std::string_view text) {
  if (text.starts_with("$${")) return {3, "${", std::nullopt};
  if (text.starts_with("${")) {
    const std::size_t length = text.find('}') + 1;
    if (length == 0) throw Error("${ is not closed; write $${ for a plain one");
    return {length, {}, braced(std::string(text.substr(2, length - 3)))};
  }
  std::size_t length = text.starts_with("$$") ? 2 : 1;
  while (length < text.size() && is_name_character(text[length])) ++length;
  const std::string_view name = text.substr(0, length);
  std::optional<Binding> binding = find(name);
  if (!binding && length > 2 && name.starts_with("$$") && is_letter(name[2]) && !in_file_value_)
    undeclared.emplace(name);
  return {length, name, std::move(binding)};
}

std::string Scope::substitute(std::string_view text, const SettingsContext::Spelling& spell) {
  std::string result;
  std::size_t plain_from = 0;  // the end of the last value that may be secret
  for (std::size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
    result += text.substr(0, dollar);
    const std::size_t lookups_before = secret_lookups_;
    const auto [length, plain, binding] = read_reference(text.substr(dollar));
    text.remove_prefix(dollar + length);
    if (!binding) {
      result += plain;
      continue;
    }
    // Only what is checked to be a number may go into SQL without quotes.
    const std::string_view digits = binding->text ? std::string_view(*binding->text) : "";
    const bool number =
        binding->type != Type::text && binding->type != Type::date && is_plain_number(digits);
    const bool is_secret = secret_lookups_ > lookups_before;
    if (is_secret) spare(result.substr(plain_from));
    result += spell({binding->text, number, binding->variable});
    if (is_secret) plain_from = result.size();
  }
  result += text;
  spare(result.substr(plain_from));
  return result;
}

SettingsContext Scope::settings_context() {
  return {definitions_.root,
          [this](std::string_view text, const SettingsContext::Spelling& spell) {
            return substitute(text, spell);
          },
          [this](std::string_view name) -> std::optional<NamedValue> {
            auto binding = find(name);
            if (!binding) return std::nullopt;
            const auto* own = name.starts_with("$$") ? own_variable(name) : nullptr;
            return NamedValue{expression::column_for(binding->type).kind, std::move(binding->text),
                              !binding->variable.empty(),
                              own != nullptr ? own->value.aggregation : Aggregation::last};
          },
          dialect_,
          {},
          [this](const SettingNode& node, DatabaseSetting& database) {
            return find_connection(definitions_, settings_context(), node, database);
          },
          definitions_.relocation};
}

std::map<std::string, std::string> Scope::environment() {
  std::map<std::string, std::string> variables;
  const auto offer = [&](const std::string& variable, std::string_view name) {
    try {
      if (const auto binding = find(name)) variables[variable] = binding->text.value_or("");
    } catch (const Error&) {
      // It has no value, and the command may well not want it.
    }
  };
  for (const Parameter& each : definitions_.parameters)
    offer(environment_name(each.name), "$$" + each.name);
  for (const auto& each : definitions_.variables)
    offer(environment_name(each.name), "$$" + each.name);
  for (const std::string& name : own_variable_names()) offer(environment_name(name), "$$" + name);
  for (const auto& [field, value] : facts_->pass) {
    if (value) variables[environment_name("pass_" + field)] = *value;
  }
  for (const auto& [field, value] : facts_->alert)
    variables[environment_name("why_" + field)] = value.value_or("");
  // These keep their names, so that a command copied from PowerCenter finds them.
  std::vector<std::string> names{"$PMRootDir"};
  names.insert(names.end(), kRunFactNames.begin(), kRunFactNames.end());
  names.insert(names.end(), kServiceSettings.begin(), kServiceSettings.end());
  for (const ServiceFolder& folder : kServiceFolders) names.emplace_back(folder.name);
  for (const ParameterFile* file : {definitions_.file.get(), own_file_}) {
    if (file != nullptr)
      names.insert(names.end(), file->session_names().begin(), file->session_names().end());
  }
  for (const std::string& name : definitions_.override_names)
    names.push_back(name.starts_with('$') ? name : "$" + name);
  for (const std::string& name : names) {
    if (!name.starts_with("$$")) offer(name.substr(1), name);
  }
  return variables;
}

}  // namespace millrace
