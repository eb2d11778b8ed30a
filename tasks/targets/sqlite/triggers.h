// What it takes to know what a statement really did to a table that has triggers.
#pragma once

#include "tasks/databases/sqlite_database.h"

namespace millrace::sqlite {

// Runs an INSERT or UPDATE, and returns true if an ON CONFLICT REPLACE deleted a row to make room.
// SQLite counts no such deletion, and fires no trigger for it.
bool run_and_see_replacement(Database& database, Statement& statement);

}  // namespace millrace::sqlite
