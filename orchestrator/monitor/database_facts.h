// What a database says of itself. These only read, and hold up no load.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tasks/targets/queryable.h"

namespace millrace {

struct LayoutEntry {
  std::string changed_at;
  std::string file;
  std::string path;
  std::string change;
};

struct TableFacts {
  static constexpr std::int64_t kMostCounted = 100'000;

  std::vector<std::string> columns;
  std::optional<std::int64_t> rows;  // kMostCounted + 1 for more
};

// Both throw Error if the database cannot be read, or lacks the table.
// Newest first.
std::vector<LayoutEntry> layout_changes(Queryable& database, std::int64_t most);
TableFacts table_facts(Queryable& database, const std::string& table, bool counts_rows);

}  // namespace millrace
