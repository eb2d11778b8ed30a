#include "tasks/targets/catalogue.h"

#include <fmt/core.h>

#include "tasks/system/clock.h"
#include "tasks/system/text.h"
#include "tasks/targets/row_writer.h"
#include "tasks/targets/sql/dialect.h"

namespace millrace {
namespace {

// Stored ids count from 1, and NULL, which reads as 0, is PathEntry::kNone.
SqlValue stored_id(int index) {
  return index == PathEntry::kNone ? SqlValue(nullptr) : SqlValue(index + 1);
}

int index_at(const SqlRow& row, int column) {
  return static_cast<int>(row.integer(column)) - 1;
}

bool can_store(const SqlDialect& dialect, const std::string& text) {
  return dialect.traits.stores_nul || text.find('\0') == std::string::npos;
}

Refused unstorable_path(const std::string& path, std::string_view reason) {
  return {fmt::format("the database cannot store the name {}: {}", in_quotes(path), reason),
          "Correct the file."};
}

}  // namespace

std::vector<PathEntry> Catalogue::paths() {
  std::vector<PathEntry> entries;
  const auto add = [&](const SqlRow& row) {
    const int index = index_at(row, 0);
    const auto type = ColumnType::parse(row.text(9));
    if (index != std::ssize(entries) || index_at(row, 1) >= index || index_at(row, 11) >= index ||
        !type) {
      throw Error(fmt::format("_millrace_paths in {} was edited at id {}; restore it from a backup",
                              dialect_.traits.database, entries.size() + 1));
    }
    entries.push_back({.parent = index_at(row, 1),
                       .name = row.text(2),
                       .space = row.text(3),
                       .attribute = row.truth(4),
                       .path = row.text(5),
                       .rows_table = row.text(6),
                       .table = row.text(7),
                       .column = row.text(8),
                       .type = *type,
                       .mixed = row.truth(10),
                       .same_as = index_at(row, 11)});
    return SqlConnection::Reading::go_on;
  };
  dialect_.read(
      "SELECT id, parent_id, name, namespace, is_attribute, path, rows_table, table_name, "
      "column_name, type, is_mixed, same_as_id FROM _millrace_paths ORDER BY id",
      {}, add);
  return entries;
}

void Catalogue::store(int index, const PathEntry& entry) {
  if (!can_store(dialect_, entry.path)) throw unstorable_path(entry.path, "it has a NUL character");
  dialect_.begin_change();
  try {
    dialect_.run("DELETE FROM _millrace_paths WHERE id = $1", {stored_id(index)});
    dialect_.run(
        "INSERT INTO _millrace_paths VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
        {stored_id(index), entry.path, SqlValue::null_if_empty(entry.rows_table),
         SqlValue::null_if_empty(entry.table), SqlValue::null_if_empty(entry.column),
         entry.type.name(), stored_id(entry.parent), entry.name, entry.space, entry.attribute,
         entry.mixed, stored_id(entry.same_as)});
  } catch (const SqlFailure& failure) {
    if (!failure.blames_values()) throw;
    throw unstorable_path(entry.path, failure.reason);
  }
}

void Catalogue::record_change(const std::string& file, const std::string& path,
                              const std::string& change) {
  dialect_.begin_change();
  dialect_.run(
      "INSERT INTO _millrace_changes (changed_at, file, path, change) VALUES ($1, $2, $3, $4)",
      {utc_timestamp(now()), file, can_store(dialect_, path) ? path : printable(path), change});
}

std::vector<std::string> Catalogue::taken_names() {
  return dialect_.tables().taken_names();
}

std::size_t Catalogue::column_limit() const {
  return dialect_.traits.automatic_columns;
}

}  // namespace millrace
