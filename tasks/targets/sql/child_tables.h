#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "tasks/targets/sql/dialect.h"

namespace millrace {

// Gives each upserted row the children that the file brought, and removes those that it had.
class ChildTables {
 public:
  // Borrows the dialect.
  ChildTables(SqlDialect& dialect, std::span<const TargetTable> tables);

  // Call it for each batch that has been written.
  void note(const TargetTable& table, std::span<const Upserted> upserted);
  // Call it once the file has ended. Throws Refused if a table keeps rows from being linked or
  // removed.
  void replace(Overwrites& overwrites);

 private:
  void link_to_kept_ids(const StoredTable& child);
  bool remove_children(int depth, Overwrites& overwrites);

  SqlDialect& dialect_;
  // Two scratch tables, which are empty between files.
  std::string upserted_;     // the file's Upserted
  std::string old_parents_;  // the ids whose children must go
  std::vector<StoredTable> children_;
  std::set<std::string> parents_;
  bool has_noted_ = false;
};

}  // namespace millrace
