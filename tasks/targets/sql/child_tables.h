#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "tasks/targets/sql/dialect.h"

namespace millrace {

// Gives each upserted row the children that the file brought, and removes those that it had.
//
// If have_keyed_parent(), the bulk writer creates two tables in the scratch schema:
//   _millrace_upserted (offered_id, kept_id, removed), which it fills with the file's Upserted;
//   _millrace_old_parents (id, depth), for the ids whose children must go.
class ChildTables {
 public:
  // `tables` are those of `specs`. Borrows the dialect.
  ChildTables(SqlDialect& dialect, std::span<const TableSpec> specs,
              std::span<const StoredTable> tables);

  bool has_children(const std::string& table) const { return parents_.contains(table); }
  bool have_keyed_parent() const { return have_keyed_parent_; }

  // Call it once the file has ended. Empties both scratch tables. Throws Refused if a table keeps
  // rows from being linked or removed.
  void replace(Overwrites& overwrites);

 private:
  void link_to_kept_ids(const StoredTable& child);
  bool remove_children(int depth, Overwrites& overwrites);

  SqlDialect& dialect_;
  std::string upserted_;
  std::string old_parents_;
  std::vector<StoredTable> children_;
  std::set<std::string> parents_;
  bool have_keyed_parent_ = false;
};

}  // namespace millrace
