// What a view reads today. SQLite resolves a view's names anew each time, so a new column can
// change that.
#pragma once

#include <string>

#include "tasks/databases/sqlite_database.h"
#include "tasks/targets/sql/table_dialect.h"

namespace millrace::sqlite {

TableDialect::View describe_view(Database& database, const std::string& name);

}  // namespace millrace::sqlite
