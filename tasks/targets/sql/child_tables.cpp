#include "tasks/targets/sql/child_tables.h"

#include <fmt/core.h>

#include "tasks/targets/table_rules.h"

namespace millrace {

ChildTables::ChildTables(SqlDialect& dialect, std::span<const TableSpec> specs,
                         std::span<const StoredTable> tables)
    : dialect_(dialect),
      upserted_(fmt::format("{}._millrace_upserted", dialect.traits.scratch_schema)),
      old_parents_(fmt::format("{}._millrace_old_parents", dialect.traits.scratch_schema)) {
  for (std::size_t table = 0; table < specs.size(); ++table) {
    parents_.insert(specs[table].parents.begin(), specs[table].parents.end());
    if (!specs[table].parents.empty()) children_.push_back(tables[table]);
  }
  for (const TableSpec& spec : specs)
    have_keyed_parent_ |= !spec.key.empty() && has_children(spec.name);
}

void ChildTables::replace(Overwrites& overwrites) {
  for (const StoredTable& child : children_) dialect_.tables().ensure_index(child, "_parent_id");
  // Children go from each row that was upserted, and from each that the file itself has overwritten
  // or removed again.
  dialect_.run(
      fmt::format("INSERT INTO {0} SELECT kept_id, 0 FROM {1} UNION SELECT offered_id, 0 FROM "
                  "(SELECT *, max(offered_id) OVER (PARTITION BY kept_id) AS last_id FROM {1}) u "
                  "WHERE offered_id < last_id OR removed",
                  old_parents_, upserted_),
      {});
  bool has_deeper = remove_children(0, overwrites);
  // New children move to their parent's kept id before grandchildren go, so that those of a row
  // that was upserted and then orphaned go too.
  for (const StoredTable& child : children_) link_to_kept_ids(child);
  for (int depth = 1; has_deeper; ++depth) has_deeper = remove_children(depth, overwrites);
  dialect_.run("DELETE FROM " + upserted_, {});
  dialect_.run("DELETE FROM " + old_parents_, {});
}

void ChildTables::link_to_kept_ids(const StoredTable& child) {
  constexpr std::string_view kIsUnlinked =
      "c._parent_id = u.offered_id AND u.kept_id <> u.offered_id";
  dialect_.run(fmt::format("UPDATE {} AS c SET _parent_id = u.kept_id FROM {} u WHERE {}",
                           child.sql_name, upserted_, kIsUnlinked),
               {});
  if (!child.may_intervene()) return;
  const std::string unlinked =
      fmt::format("{} c, {} u WHERE {}", child.sql_name, upserted_, kIsUnlinked);
  if (dialect_.has_rows(unlinked, {})) {
    throw refused_row(child.name,
                      "a trigger, rule or policy keeps it from being linked to its parent", 0);
  }
}

// Removes the children of the old parents at that depth. Returns true if any of them may have
// children of their own.
bool ChildTables::remove_children(int depth, Overwrites& overwrites) {
  const std::string where =
      fmt::format("WHERE _parent_id IN (SELECT id FROM {} WHERE depth = {})", old_parents_, depth);
  bool has_deeper = false;
  for (const StoredTable& child : children_) {
    const std::map<std::int64_t, std::int64_t> lost = rows_by_file(dialect_, child, where);
    if (lost.empty()) continue;
    for (const auto& [file_id, rows] : lost) overwrites.lost_by[file_id].add(child.name, rows);
    // Not DELETE ... RETURNING, which a table with rules may not allow.
    if (has_children(child.name)) {
      const std::string sql = fmt::format("INSERT INTO {} SELECT _id, {} FROM {} {}", old_parents_,
                                          depth + 1, child.sql_name, where);
      has_deeper |= dialect_.run(sql, {}) > 0;
    }
    delete_rows(dialect_, child, where, {});
  }
  return has_deeper;
}

}  // namespace millrace
