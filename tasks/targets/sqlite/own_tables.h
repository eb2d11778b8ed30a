// The tables that Millrace keeps in a sink database, and the counters stored there.
#pragma once

#include <cstdint>

#include "tasks/databases/sqlite_database.h"
#include "tasks/targets/ledger.h"

namespace millrace::sqlite {

// Row ids are unique across all tables of a database, so a join on `_parent_id` can never match
// the wrong table's row. Neither kind of id is ever used twice.
struct Counters {
  std::int64_t last_file_id = 0;
  std::int64_t last_row_id = 0;
  LedgerHeader header;
};

// Throws Error for a format newer than this program's.
LedgerHeader read_header(Database& database);
// Creates our tables if they are absent, and migrates them if they are old. Like save_counters, it
// needs the write lock.
Counters open_own_tables(Database& database);
void save_counters(Database& database, const Counters& counters);

}  // namespace millrace::sqlite
