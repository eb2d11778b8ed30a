// The `connections` of a workflow: databases that have names, there or in files that several share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "orchestrator/workflow/definitions.h"

namespace millrace {

// Reads the setting into `definitions.connections`. `on_file` is told the real path of each file
// before that is read. What is wrong goes to the context's diagnostics.
void read_connections(const SettingNode& node, SettingsContext& context, Definitions& definitions,
                      const std::function<void(const std::string& path)>& on_file);

// PowerCenter may put the kind of a connection before its name, as in "Relational:DW".
std::string without_connection_kind(std::string_view name);

// True for the content of a file that has nothing else.
bool is_connections_file(const SettingNode& root);

// As SettingsContext::find_connection. The names in a connection get their values from `context`,
// so one that no task uses needs none.
bool find_connection(const Definitions& definitions, SettingsContext context,
                     const SettingNode& node, DatabaseSetting& database);

// A warning for a database that would be made as a file, although it is written like the name of a
// connection. Empty if there is no cause.
std::string doubt_about_database(const Definitions& definitions, const SettingNode& node);

}  // namespace millrace
