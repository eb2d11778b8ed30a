// What a database says of itself and of the rows that it has set aside.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tasks/databases/database_setting.h"
#include "tasks/system/stop.h"

namespace millrace {

class SqlDialect;

struct LayoutEntry {
  std::string changed_at;
  std::string file;
  std::string path;
  std::string change;
};

struct TableFacts {
  static constexpr std::int64_t kMostCounted = 100'000;

  std::vector<std::string> columns;
  std::vector<std::string> types;    // one for each column; empty if it has none
  std::optional<std::int64_t> rows;  // kMostCounted + 1 for more
};

// It has only what the table has, so the values that the steps mask are withheld already.
struct RejectedRow {
  std::int64_t id = 0;
  std::string file;
  std::int64_t line = 0;
  std::string step;
  std::string reason;
  std::string data;  // a JSON object
};

struct RejectsQuery {
  std::optional<std::string> delivery;  // its name, which for a member is the archive's
  std::optional<std::string> step;
  std::optional<std::int64_t> before;  // only the rows with a lower id
  std::int64_t limit = 0;
};

// It only reads, holds up no load, and gives up after five seconds. The constructor and every
// method throw Error if the database cannot be read.
class DatabaseFacts {
 public:
  explicit DatabaseFacts(const DatabaseSetting& database);
  DatabaseFacts(const DatabaseFacts&) = delete;
  DatabaseFacts& operator=(const DatabaseFacts&) = delete;
  ~DatabaseFacts();

  // Newest first.
  std::vector<LayoutEntry> layout_changes(std::int64_t most);
  // A table that is not there has no columns.
  TableFacts table(const std::string& name, bool counts_rows);
  // Newest first. Other workflows may share the table, and their rows are left out.
  std::vector<RejectedRow> rejected_rows(const std::string& table, const std::string& workflow,
                                         const RejectsQuery& query);

 private:
  StopFlag patience_{nullptr, std::chrono::seconds(5)};
  std::unique_ptr<SqlDialect> dialect_;
};

}  // namespace millrace
