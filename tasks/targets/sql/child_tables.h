#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "tasks/targets/sql/dialect.h"

namespace millrace {

// Links rows to others. Gives each upserted row the children that the file brought, and removes
// those that it had.
class ChildTables {
 public:
  // Borrows the dialect.
  ChildTables(SqlDialect& dialect, std::span<const TargetTable> tables);

  // The rows as they are stored: in their further links, ids take the place of the file's numbers.
  // Valid until the next call.
  const RowBatch& with_row_ids(const TargetTable& table, const RowBatch& rows,
                               std::int64_t id_base);
  // Call it for each batch that has been written.
  void note(const TargetTable& table, std::span<const Upserted> upserted);
  // Call it once the file has ended. Throws Refused if a table keeps rows from being linked or
  // removed.
  void replace(Overwrites& overwrites);

 private:
  struct Child : StoredTable {
    std::string link;  // a table is a child once for each such column
  };

  void link_to_kept_ids(const Child& child);
  bool remove_children(int depth, Overwrites& overwrites);

  SqlDialect& dialect_;
  // Two scratch tables, which are empty between files.
  std::string upserted_;     // the file's Upserted
  std::string old_parents_;  // the ids whose children must go
  std::vector<Child> children_;
  std::set<std::string> parents_;
  bool has_noted_ = false;
  RowBatch linked_;
};

}  // namespace millrace
