#include "orchestrator/workflow/shaping_values.h"

#include <re2/re2.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "orchestrator/workflow/written_secrets.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

void add_mentioned_names(const SettingNode& node, std::set<std::string>& names) {
  static const RE2 kName(R"re(\$\{(?:sql:)?([^}]+)\}|\$+(\w+))re", RE2::Latin1);
  re2::StringPiece rest(node.text);
  for (std::string braced, bare; RE2::FindAndConsume(&rest, kName, &braced, &bare);)
    names.insert(plain_name(braced + bare));
  for (const SettingNode& child : node.children) add_mentioned_names(child, names);
}

// The folder that an output's path starts with says where rows go, as `into` does.
SettingNode without_outboxes(SettingNode steps) {
  for (SettingNode& step : steps.children) {
    const SettingNode* type = step.find("type");
    if (type == nullptr || !type->text.starts_with("write_")) continue;
    for (SettingNode& setting : step.children) {
      const std::size_t slash = setting.text.find('/');
      if (setting.key == "file" && slash != std::string::npos) setting.text.erase(0, slash);
    }
  }
  return steps;
}

// With the names that their values are made of.
std::set<std::string> names_in_secrets(const Workflow& workflow, Scope& scope,
                                       std::vector<std::string>& values) {
  scope.used.clear();
  for (const std::string& text : workflow.secret_settings) {
    try {
      scope.substitute(text, [&](const Substituted& each) {
        return values.emplace_back(each.text.value_or(""));
      });
    } catch (const Error&) {
      // A name that has no value here has none to give away.
    }
  }
  std::set<std::string> names;
  for (const std::string& name : scope.used) names.insert(plain_name(name));
  return names;
}

// One that was given, and must not be kept, is `false`.
std::string as_json(const NamedValues& values, const std::set<std::string>& withheld = {}) {
  boost::json::object object;
  for (const auto& [name, value] : values)
    object[name] = value ? boost::json::value(as_utf8(*value)) : nullptr;
  for (const std::string& name : withheld) object[name] = false;
  return object.empty() ? "" : boost::json::serialize(object);
}

// A value that merely has an environment variable's text in it did not come from there, unless
// another workflow has passed it on.
bool is_from_environment(const Workflow& workflow, const Scope& finder, const std::string& text) {
  if (finder.secrets.hide_everywhere(text) != text) return true;
  const std::string hidden = workflow.secrets.hide_everywhere(text);
  const bool is_whole = hidden.starts_with("${") && hidden.find('}') == hidden.size() - 1;
  return hidden != text && (is_whole || workflow.definitions.headings.own.size() > 1);
}

}  // namespace

std::set<std::string> shaping_names(const Workflow& workflow, const TaskEntry& session) {
  std::set<std::string> names;
  if (const SettingNode* steps = session.node.find("steps"))
    add_mentioned_names(without_outboxes(*steps), names);
  for (const std::string_view key : {"pre_sql", "post_sql", "when"}) {
    if (const SettingNode* node = session.node.find(key)) add_mentioned_names(*node, names);
  }
  // A watermark that the session moves on must not start from an old value.
  const bool sets_variables = !names.empty() && session.task->references().sets_variables;
  const Definitions& definitions = workflow.definitions;
  std::erase_if(names, [&](const std::string& name) {
    if (definitions.variable(name) != nullptr ||
        definitions.session_variable(session.owner_of_values(), name) != nullptr)
      return sets_variables;
    return definitions.parameter(name) == nullptr && !is_session_parameter("$" + name);
  });
  return names;
}

bool chooses_database(const Workflow& workflow, const TaskEntry& session) {
  std::set<std::string> names;
  if (const SettingNode* node = session.node.find("into")) {
    const NamedDatabase* connection = workflow.definitions.connection(node->text);
    add_mentioned_names(connection != nullptr ? connection->node : *node, names);
  }
  return !session.with_options && std::ranges::any_of(names, [](const std::string& name) {
    return !name.starts_with("env.");
  });
}

std::string shaping_values(const Workflow& workflow, const TaskEntry& session, const Scope& scope) {
  if (session.with_options) return as_json(scope.remembered);
  return values_to_keep(workflow, shaping_names(workflow, session), scope);
}

std::string values_to_keep(const Workflow& workflow, const std::set<std::string>& names,
                           const Scope& scope) {
  if (names.empty()) return "";
  Scope own = scope;
  std::vector<std::string> secret_values;
  const std::set<std::string> secret_names = names_in_secrets(workflow, own, secret_values);
  NamedValues values;
  std::set<std::string> withheld;
  for (const std::string& name : names) {
    Scope finder = scope;
    finder.secrets = {};
    std::optional<Binding> binding;
    try {
      binding = finder.find("$$" + name);
      if (!binding) binding = finder.find("$" + name);
    } catch (const Error&) {
      continue;  // The session says so itself, if it needs the value.
    }
    const std::string text = binding ? binding->text.value_or("") : "";
    if (!binding || text.find(kNotKnownYet) != std::string::npos) continue;
    const auto is_in_it = [&](const std::string& secret) {
      return !secret.empty() && text.find(secret) != std::string::npos;
    };
    if (!secret_names.contains(name) && !is_secret_name(name) &&
        std::ranges::none_of(secret_values, is_in_it) && !has_written_secret(text) &&
        is_utf8(text) && !is_from_environment(workflow, finder, text)) {
      values[name] = binding->text;
    } else if (finder.given("$$" + name) || finder.given("$" + name)) {
      withheld.insert(name);
    }
  }
  return as_json(values, withheld);
}

std::set<std::string> withheld_from(const std::string& parameters) {
  std::set<std::string> names;
  if (!parameters.starts_with('{')) return names;
  const boost::json::value parsed = boost::json::parse(parameters);
  for (const auto& [name, value] : parsed.as_object()) {
    if (value.is_bool()) names.emplace(name);
  }
  return names;
}

NamedValues values_from(const std::string& parameters) {
  NamedValues values;
  if (!parameters.starts_with('{')) return values;
  const boost::json::value parsed = boost::json::parse(parameters);
  for (const auto& [name, value] : parsed.as_object()) {
    if (value.is_bool()) continue;
    values[name] = value.is_string() ? std::optional<std::string>(value.as_string()) : std::nullopt;
  }
  return values;
}

}  // namespace millrace
