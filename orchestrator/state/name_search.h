// Finds the files on record whose names contain a text, in any letter case of any alphabet.
//
// No index of SQLite's can do that, and one of trigrams would slow every load. So the folded names
// of each 256 records are also kept as one text in `name_blocks`. A search goes through those texts
// at the speed of memory, and then looks only at the records of the blocks that had a match.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/databases/sqlite_database.h"

namespace millrace {

// The same for all texts that differ only in letter case. Bytes that are no UTF-8 are spelled
// out, as the monitor shows them.
std::string folded_name(std::string_view text);
// Gives the connection that as the SQL function folded(), which update_name_blocks() needs.
void define_folded(sqlite::Database& state);

// Call it in each transaction that has added records to `files`, or removed any.
void update_name_blocks(sqlite::Database& state);

// Calls `visit` with ranges of record numbers below `before`, the newest first, until it returns
// false. Together they have every record whose folded name contains one of `parts`. In a part, a
// line feed stands for the start or the end of the name.
void visit_likely_records(sqlite::Database& state, const std::vector<std::string>& parts,
                          std::int64_t before,
                          const std::function<bool(std::int64_t first, std::int64_t end)>& visit);

}  // namespace millrace
