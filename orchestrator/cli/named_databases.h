#pragma once

#include <vector>

#include "orchestrator/cli/commands.h"
#include "tasks/databases/database_setting.h"

namespace millrace {

// The database that the first file names, or those that it loads into if it is a workflow. Leaves
// out SQLite files that are not there, and throws UsageError if none is left.
std::vector<DatabaseSetting> databases_of(const RunArguments& arguments, Disk& disk);
// The same, and throws UsageError if there are several.
DatabaseSetting only_database_of(const RunArguments& arguments, Disk& disk);

}  // namespace millrace
