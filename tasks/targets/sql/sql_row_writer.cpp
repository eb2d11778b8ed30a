#include "tasks/targets/sql/sql_row_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/targets/sql/table_changes.h"
#include "tasks/targets/table_rules.h"

namespace millrace {
namespace {

std::vector<StoredTable> required_tables(SqlDialect& dialect, const std::vector<TableSpec>& specs) {
  std::vector<StoredTable> tables;
  tables.reserve(specs.size());
  for (const TableSpec& spec : specs) tables.push_back(required_table(dialect, spec.name));
  return tables;
}

bool has_triggers_or_rules(const StoredTable& table) {
  return table.has_triggers || table.has_rules;
}

}  // namespace

SqlRowWriter::SqlRowWriter(SqlDialect& dialect, std::vector<TableSpec> specs,
                           ExistingTables existing)
    : dialect_(dialect),
      specs_(std::move(specs)),
      existing_(std::move(existing)),
      tables_(required_tables(dialect, specs_)),
      children_(dialect, specs_, tables_),
      has_triggers_or_rules_(std::ranges::any_of(tables_, has_triggers_or_rules)) {
  for (const StoredTable& table : tables_) hides_rows_.push_back(hides_rows(table));
}

bool SqlRowWriter::hides_rows(const StoredTable& table) const {
  return settings_of(table.name).routed || dialect_.tables().hides_all_rows(table);
}

const ExistingTable& SqlRowWriter::settings_of(const std::string& table) const {
  return existing_table(existing_, table);
}

// A policy may hide some rows from this account, which then could never replace them.
bool SqlRowWriter::is_read_back(std::size_t table) const {
  return (has_triggers_or_rules_ || tables_[table].has_row_security) && !hides_rows_[table];
}

void SqlRowWriter::begin_file(const FilePlace& file, const std::string& /*tag*/) {
  file_ = {
      .file_id = file.file_id, .id_base = last_row_number(), .yields_after = file.yields_after};
  written_ = {};
  counts_.assign(specs_.size(), 0);
  added_.assign(specs_.size(), 0);
}

void SqlRowWriter::write(std::size_t table, const RowBatch& rows, const std::string& tag) {
  if (rows.size() == 0) return;
  file_.name = tag;
  Overwrites overwrites;
  added_[table] += write_rows(table, rows, file_, overwrites);
  written_.overwrites.add(overwrites);
  counts_[table] += static_cast<std::int64_t>(rows.size());
}

Written SqlRowWriter::end_file() {
  check_rows_stayed();
  for (std::size_t table = 0; table < specs_.size(); ++table) {
    if (counts_[table] > 0) written_.rows.add(specs_[table].name, counts_[table]);
  }
  try {
    if (children_.have_keyed_parent() && has_upserted_parents())
      children_.replace(written_.overwrites);
    if (has_deferred_constraints()) {
      // Replacing children may have removed new rows, and a deferred trigger may remove more.
      for (std::size_t table = 0; table < specs_.size(); ++table) {
        if (added_[table] != 0 && is_read_back(table)) added_[table] = count_new_rows(table);
      }
      check_deferred_constraints();
      check_rows_stayed();
    }
  } catch (const SqlFailure& failure) {
    if (!failure.blames_values()) throw;
    throw Refused("the database refused the file's rows: " + failure.reason,
                  "Correct the file, or change that rule of the table.");
  }
  return std::move(written_);
}

// A statement's count does not show the rows that a rule has put elsewhere, nor those that a
// trigger has deleted since, even in another table.
void SqlRowWriter::check_rows_stayed() {
  for (std::size_t table = 0; table < specs_.size(); ++table) {
    if (added_[table] == 0 || !is_read_back(table)) continue;
    const std::int64_t lost = added_[table] - count_new_rows(table);
    if (lost > 0) throw dropped_rows(specs_[table].name, lost, 0);
  }
}

std::int64_t SqlRowWriter::count_new_rows(std::size_t table) {
  const IdRange ids = row_ids(file_);
  // The sum keeps the database to the index of `_id`.
  return dialect_.integer(
      fmt::format("SELECT count(*) FROM {} WHERE _id BETWEEN $1 AND $2 AND _file_id + 0 = $3",
                  tables_[table].sql_name),
      {ids.first, ids.last, file_.file_id});
}

RowCounts SqlRowWriter::remove(const Load& load, Removal removal) {
  dialect_.be_alone();
  RowCounts removed;
  // Children first, in case the user has tied them to their parents.
  for (std::size_t table = specs_.size(); table-- > 0;) {
    if (removal == Removal::whole || !specs_[table].outlives_files)
      remove_from(tables_[table], load, removed);
  }
  for (const auto& entry : load.rows.entries()) {
    if (std::ranges::count(specs_, entry.table, &TableSpec::name) > 0) continue;
    if (const auto table = dialect_.tables().find(entry.table)) remove_from(*table, load, removed);
  }
  return removed;
}

void SqlRowWriter::remove_from(const StoredTable& table, const Load& load, RowCounts& removed) {
  dialect_.tables().ensure_index(table, "_file_id");
  const std::int64_t rows = delete_rows(dialect_, table, "WHERE _file_id = $1", {load.id});
  if (hides_rows(table)) check_load_removed(table.name, load, rows);
  if (rows > 0) removed.add(table.stored_name, rows);
}

// Not TRUNCATE, which would make readers wait, and show an empty table to some.
std::int64_t SqlRowWriter::remove_all(std::size_t table, std::optional<std::int64_t> kept_file_id) {
  dialect_.be_alone();
  if (dialect_.tables().hides_all_rows(tables_[table])) throw undeleted_rows(specs_[table].name);
  if (!kept_file_id) return delete_rows(dialect_, tables_[table], "", {});
  return delete_rows(dialect_, tables_[table], "WHERE _file_id <> $1", {*kept_file_id});
}

}  // namespace millrace
