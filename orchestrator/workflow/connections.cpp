#include "orchestrator/workflow/connections.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "orchestrator/workflow/scope.h"
#include "orchestrator/workflow/written_secrets.h"
#include "orchestrator/workflow/yaml_file.h"
#include "tasks/databases/database_setting.h"
#include "tasks/settings/yaml.h"
#include "tasks/system/disk.h"
#include "tasks/system/limits.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

bool is_connection_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-';
  });
}

// True for text that cannot be a mistyped name. Where a name is expected, a dot alone is too
// little.
bool is_plainly_a_place(std::string_view text) {
  const auto ends_with = [&](const char* end) { return ends_with_ignoring_case(text, end); };
  return text.find_first_of("/:") != std::string_view::npos ||
         std::ranges::any_of(std::array{".db", ".db3", ".sqlite", ".sqlite3"}, ends_with);
}

bool is_absent_file(const std::string& name, const Definitions& definitions) {
  return !system_disk().stat(real_path(name, definitions.root));
}

void add_connections(const SettingNode& map, const std::string& folder, const std::string& file,
                     SettingsContext& context, Definitions& definitions) {
  if (map.form != SettingNode::Form::map) throw Error("expected `name: database` entries here");
  for (const SettingNode& entry : map.children) {
    context.attempt(entry.key_at, [&] {
      if (!is_connection_name(entry.key))
        throw Error("the name of a connection has only letters, digits, _ and -");
      if (const NamedDatabase* other = definitions.connection(entry.key))
        throw Error(fmt::format("{} has this name already, in some letter case", other->place));
      if (entry.scalar().empty()) throw Error("a value is missing here");
      definitions.connections->push_back(
          {entry.key, entry, folder, fmt::format("line {} of {}", entry.at.line, file)});
    });
  }
}

void read_shared_file(const std::string& path, Definitions& definitions) {
  const auto info = system_disk().stat(path);
  if (info && info->size > kMiB) throw Error(shown_path(path) + " is past the limit of 1 MiB");
  const std::string text = system_disk().read_all(path);
  SettingsContext context;
  const SettingNode root = parse_yaml(text, context.diagnostics, "file of connections");
  if (context.diagnostics.empty()) {
    context.attempt({1, 1}, [&] {
      if (!is_connections_file(root))
        throw Error("a shared file has one setting, `connections`, with `name: database` entries");
      add_connections(root.children[0], parent_of(path), shown_path(path), context, definitions);
    });
  }
  if (context.diagnostics.empty()) return;
  throw Error(fmt::format("this file of connections is not valid:\n{}",
                          render_diagnostics(shown_path(path), text, context.diagnostics)));
}

// Without `connections`, a word is the name of a file. But one that a $DBConnection parameter gives
// is far more likely to be that of a connection.
void refuse_unknown_name(const Definitions& definitions, const SettingNode& node,
                         const std::string& name, bool has_kind) {
  if (!has_kind && (name.empty() || is_plainly_a_place(name))) return;
  // What is not a word may be a connection string, and so have a password.
  const bool is_word = std::ranges::all_of(split(trim(name), '.'), is_connection_name);
  if (!definitions.connections) {
    const bool is_parameter =
        lower(node.text).find("dbconnection") != std::string::npos && node.text.starts_with('$');
    if (!has_kind &&
        !(is_parameter && is_connection_name(name) && is_absent_file(name, definitions)))
      return;
  }
  std::vector<std::string> names;
  if (definitions.connections) {
    for (const NamedDatabase& each : *definitions.connections) names.push_back(each.name);
  }
  throw Error(fmt::format(
      "there is no connection {} (for a SQLite file of that name, put ./ before it); {}",
      is_word ? in_quotes(name) : "like this",
      names.empty() ? "declare it under `connections`" : suggestion(name, names)));
}

}  // namespace

void read_connections(const SettingNode& node, SettingsContext& context, Definitions& definitions,
                      const std::function<void(const std::string& path)>& on_file) {
  definitions.connections.emplace();
  const bool is_list = node.form == SettingNode::Form::list;
  for (const SettingNode& part : is_list ? std::span(node.children) : std::span(&node, 1)) {
    context.attempt(part.at, [&] {
      if (part.form != SettingNode::Form::scalar)
        return add_connections(part, definitions.root, "the workflow", context, definitions);
      const std::string name = context.scalar(part);
      if (name.find(':') != std::string::npos)
        throw Error("expected `name: database` entries here, or the path of a file that has them");
      const std::string path = real_path(name, definitions.root);
      if (path.find(kNotKnownYet) != std::string::npos) {
        definitions.connections->push_back({std::string(kNotKnownYet)});
        return;
      }
      on_file(path);
      read_shared_file(path, definitions);
    });
  }
}

std::string without_connection_kind(std::string_view name) {
  constexpr std::string_view kRelational = "relational:";
  return std::string(name.substr(lower(name).starts_with(kRelational) ? kRelational.size() : 0));
}

bool is_connections_file(const SettingNode& root) {
  return root.children.size() == 1 && root.find("connections") != nullptr;
}

bool find_connection(const Definitions& definitions, SettingsContext context,
                     const SettingNode& node, DatabaseSetting& database) {
  std::string name = context.scalar(node);
  if (name.find(kNotKnownYet) != std::string::npos) return false;
  const bool has_kind = without_connection_kind(name) != name;
  name = without_connection_kind(name);

  const NamedDatabase* connection = definitions.connection(trim(name));
  if (connection == nullptr && definitions.connection(kNotKnownYet) != nullptr &&
      is_connection_name(name)) {
    // The file of connections is known only once a run gives a parameter.
    database = {std::string(kNotKnownYet)};
    return true;
  }
  if (connection == nullptr) {
    refuse_unknown_name(definitions, node, name, has_kind);
    return false;
  }

  context.folder = connection->folder;
  context.find_connection = nullptr;
  try {
    const std::string value = context.scalar(connection->node);
    if (!is_plainly_a_place(value) && value.find(kNotKnownYet) == std::string::npos)
      throw Error("it must be a URL, or a path that ends in .db or has a /");
    SettingType<DatabaseSetting>::read(connection->node, database, context);
  } catch (const Error& error) {
    throw Error(fmt::format("connection {}, on {}: {}", connection->name, connection->place,
                            without_secrets(error.what(), connection->node.text)));
  }
  return true;
}

std::string doubt_about_database(const Definitions& definitions, const SettingNode& node) {
  if (definitions.connections || !is_connection_name(node.text) ||
      !is_absent_file(node.text, definitions))
    return "";
  return fmt::format(
      "line {0}: the workflow has no `connections`, so {1} is taken for a new SQLite file; if "
      "that is meant, write ./{1}",
      node.at.line, node.text);
}

}  // namespace millrace
