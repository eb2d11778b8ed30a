#include "orchestrator/cli/named_databases.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/cli/start_values.h"
#include "orchestrator/workflow/workflow_file.h"
#include "orchestrator/workflow/written_tables.h"
#include "tasks/system/paths.h"

namespace millrace {

std::vector<DatabaseSetting> databases_of(const RunArguments& arguments, Disk& disk) {
  const std::string& file = arguments.files[0];
  std::vector<DatabaseSetting> databases;
  if (!is_workflow_file(file)) {
    try {
      databases.push_back(SettingType<DatabaseSetting>::parse(file, {.folder = "."}));
    } catch (const Error& error) {
      throw UsageError(fmt::format("error: {}", error.what()));
    }
  } else {
    databases = written_databases(WorkflowFile(file).check(start_values(arguments)));
  }
  const std::string named = databases.empty() ? file : shown_path(databases[0].name);
  std::erase_if(databases, [&](const DatabaseSetting& database) {
    return database.is_file() && !disk.stat(database.name);
  });
  if (databases.empty())
    throw UsageError(fmt::format(
        "error: there is no database {}; name it in place of the workflow, or give -p as for a run",
        printable(named)));
  return databases;
}

DatabaseSetting only_database_of(const RunArguments& arguments, Disk& disk) {
  const std::vector<DatabaseSetting> databases = databases_of(arguments, disk);
  if (databases.size() > 1)
    throw UsageError("error: the workflow loads into several databases; name one in its place");
  return databases[0];
}

}  // namespace millrace
