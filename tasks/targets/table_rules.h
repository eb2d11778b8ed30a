// A user's table may have triggers, rules, policies or conflict clauses that lose a row without an
// error. So each database holds our counts to its own, and these are the verdicts where they
// differ.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tasks/targets/existing_table.h"
#include "tasks/targets/row_writer.h"
#include "tasks/targets/sql/connection.h"
#include "tasks/targets/sql/table_dialect.h"

namespace millrace {

// The table raised an error. `line` is the row's, or 0.
Refused refused_row(const std::string& table, const std::string& reason, std::int64_t line);
// The table did not take, or did not keep, `lost` of the rows that it was given. `which` names the
// row where its line is not known.
Refused dropped_rows(const std::string& table, std::int64_t lost, std::int64_t line,
                     const std::string& which = "");
// The table still has rows that it was told to delete.
Refused undeleted_rows(const std::string& table);

// Returns how many rows it has deleted. `where` is the whole clause, or empty for all of them.
// Throws Refused if the table keeps some.
std::int64_t delete_rows(SqlConnection& connection, const StoredTable& table,
                         std::string_view where, SqlValues values);

// How many rows each `_file_id` has. `where` is as above.
std::map<std::int64_t, std::int64_t> rows_by_file(SqlConnection& connection,
                                                  const StoredTable& table, std::string_view where);

// For a table whose rows we cannot all see, since it routes or hides them. Throws Refused if fewer
// were `removed` than the load had written.
void check_load_removed(const std::string& table, const Load& load, std::int64_t removed);

}  // namespace millrace
