#include "tasks/targets/sqlite/table_writer.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "tasks/core/text.h"
#include "tasks/targets/sqlite/batch_table.h"
#include "tasks/targets/target.h"

namespace millrace::sqlite {
namespace {

// The update takes `_file` and `_file_id`, and then a row's own values, `_id` first.
constexpr int kFirstRowParameter = 3;
// For fewer rows, asking for the table's highest id costs more than knowing it saves.
constexpr std::size_t kWorthAsking = 64;

// Text is not copied: every statement is run and rebound before its batch is reused.
void bind_cell(sqlite3_stmt* statement, int parameter, const RowBatch& rows, const Cell& cell) {
  switch (cell.holds) {
    case Cell::Holds::text:
      sqlite3_bind_text(statement, parameter, rows.text(cell).data(), static_cast<int>(cell.size),
                        SQLITE_STATIC);
      break;
    case Cell::Holds::integer:
      sqlite3_bind_int64(statement, parameter, cell.integer);
      break;
    case Cell::Holds::real:
      sqlite3_bind_double(statement, parameter, cell.real);
      break;
    case Cell::Holds::decimal:
      sqlite3_bind_double(statement, parameter, decimal_as_real(cell));
      break;
    case Cell::Holds::null:
      sqlite3_bind_null(statement, parameter);
      break;
  }
}

void bind_file(Statement& statement, int parameter, const FileTag& file) {
  sqlite3_bind_text(statement.handle(), parameter, file.name.data(),
                    static_cast<int>(file.name.size()), SQLITE_STATIC);
  statement.bind(parameter + 1, file.file_id);
}

bool has_triggers(Database& database, const std::string& table) {
  return database
      .integer("SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE",
               table)
      .has_value();
}

// True if SQLite is sure to turn a NULL `_id` into the highest plus one. Users make tables too.
bool numbers_rows(Database& database, const std::string& table) {
  return database
      .integer(
          "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1 COLLATE NOCASE AND "
          "sql NOT LIKE '%AUTOINCREMENT%' AND "
          "EXISTS (SELECT 1 FROM pragma_table_info(?1) WHERE name = '_id' AND pk = 1) AND "
          "NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')",
          table)
      .has_value();
}

}  // namespace

TableWriter::TableWriter(Database& database, const TableSpec& table, bool has_children)
    : database_(database),
      table_(table),
      has_children_(has_children),
      has_triggers_(has_triggers(database, table.name)) {
  if (!has_triggers_ && numbers_rows(database, table.name))
    highest_id_.emplace(database, "SELECT max(_id) FROM " + identifier(table.name));
  if (table.key.empty()) return;
  const std::string name = identifier(table.name);
  find_.emplace(database, fmt::format("SELECT _id, _file_id, {} FROM {} WHERE {}",
                                      table.parents.empty() ? "0, 0" : "_parent_id, _position",
                                      name, key_condition()));
  std::vector<std::string> assignments = row_columns();
  for (std::string& column : assignments) column += " = ?";
  assignments[0] = "_id = coalesce(_id, ?)";  // a row keeps its id for life
  update_.emplace(database, fmt::format("UPDATE {} SET _file = ?, _file_id = ?, {} WHERE {}", name,
                                        join(assignments, ", "), key_condition()));
}

std::vector<std::string> TableWriter::row_columns() const {
  std::vector<std::string> columns{"_id"};
  for (const ColumnSpec& column : table_.columns) columns.push_back(identifier(column.name));
  if (!table_.parents.empty()) columns.insert(columns.end(), {"_parent_id", "_position"});
  return columns;
}

std::string TableWriter::key_condition() const {
  std::vector<std::string> terms;
  for (const std::size_t column : table_.key) {
    terms.push_back(identifier(table_.columns[column].name) + " = ?");
  }
  return join(terms, " AND ");
}

Statement& TableWriter::insert_statement() {
  if (insert_) return *insert_;
  // OR FAIL spares SQLite a journal per statement, and overrides an ON CONFLICT IGNORE that would
  // drop rows. But it would override the conflict clauses inside triggers too.
  return insert_.emplace(
      database_, fmt::format("INSERT {} INTO {} ({}, _file, _file_id) {}",
                             has_triggers_ ? "" : "OR FAIL", identifier(table_.name),
                             join(row_columns(), ", "), select_batch_rows(database_, table_)));
}

// Binds all of a row's own parameters but `_id`, and returns the number after them.
int TableWriter::bind_row(Statement& statement, int parameter, const RowBatch& rows,
                          std::size_t row, const FileTag& file) const {
  sqlite3_stmt* handle = statement.handle();
  const RowLinks& links = rows.links(row);

  for (const Cell& cell : rows.row(row, table_.columns.size())) {
    bind_cell(handle, parameter++, rows, cell);
  }
  if (table_.parents.empty()) return parameter;
  if (links.parent_id == 0) {
    sqlite3_bind_null(handle, parameter);
    sqlite3_bind_null(handle, parameter + 1);
  } else {
    sqlite3_bind_int64(handle, parameter, file.id_base + links.parent_id);
    sqlite3_bind_int64(handle, parameter + 1, links.position);
  }
  return parameter + 2;
}

void TableWriter::bind_key(Statement& statement, int parameter, const RowBatch& rows,
                           std::size_t row) const {
  const auto cells = rows.row(row, table_.columns.size());
  for (const std::size_t column : table_.key) {
    bind_cell(statement.handle(), parameter++, rows, cells[column]);
  }
}

void TableWriter::insert(const RowBatch& rows, std::size_t first, std::size_t count,
                         const FileTag& file) {
  BatchRows source{rows, first, count, file.id_base};
  if (highest_id_ && count >= kWorthAsking && highest_id_->next()) {
    source.highest_id = highest_id_->integer(0);
    highest_id_->reset();
  }
  Statement& statement = insert_statement();
  bind_batch_rows(statement, source);
  bind_file(statement, 2, file);
  try {
    statement.run();
  } catch (const Failure& failure) {
    if (!failure.blames_values()) throw;
    refuse(rows, source.first, failure.reason);
  }
  if (has_triggers_ && database_.changes() == 0)
    refuse(rows, first,
           "a trigger's RAISE(IGNORE), or an ON CONFLICT IGNORE, would drop it unseen");
}

void TableWriter::refuse(const RowBatch& rows, std::size_t row, const std::string& reason) const {
  constexpr std::size_t kValuesToKnowItBy = 3;
  std::string cause = fmt::format("table '{}' refused a row: {}", table_.name, reason);
  const std::uint32_t line = rows.links(row).line;
  const auto cells = rows.row(row, table_.columns.size());
  std::vector<std::string> values;
  for (std::size_t i = 0; line == 0 && i < std::min(cells.size(), kValuesToKnowItBy); ++i) {
    const std::string text = cell_text(rows, cells[i]);
    values.push_back(table_.columns[i].name + " " +
                     (cells[i].holds == Cell::Holds::text ? in_quotes(text) : text));
  }
  if (!values.empty()) cause += fmt::format(" (the row with {})", join(values, ", "));
  throw Refused(std::move(cause), "Correct the file, or change that rule of the table.", {line});
}

void TableWriter::upsert(const RowBatch& rows, std::size_t row, const FileTag& file,
                         Overwrites& overwrites) {
  const RowLinks& links = rows.links(row);
  const StoredRow offered{file.id_base + links.id, file.file_id,
                          links.parent_id != 0 ? file.id_base + links.parent_id : 0,
                          links.position};
  std::optional<StoredRow> stored;
  bind_key(*find_, 1, rows, row);
  if (find_->next()) {
    stored = {find_->integer(0), find_->integer(1), find_->integer(2), find_->integer(3)};
    find_->reset();
  }
  if (yields(table_, file, stored, overwrites))
    return note_for_children(offered.id, offered.id, true);
  check_upsert(table_, rows, row, offered, stored);
  if (!stored && links.action != RowAction::remove) return insert(rows, row, 1, file);
  if (!stored) return note_for_children(offered.id, offered.id, true);
  note_for_children(offered.id, stored->id, links.action == RowAction::remove);
  if (links.action == RowAction::remove) return remove(rows, row);
  bind_file(*update_, 1, file);
  update_->bind(kFirstRowParameter, offered.id);
  bind_key(*update_, bind_row(*update_, kFirstRowParameter + 1, rows, row, file), rows, row);
  update_->run();
  count_overwrite(table_, offered, *stored, overwrites);
}

void TableWriter::remove(const RowBatch& rows, std::size_t row) {
  Statement& statement = database_.query(
      fmt::format("DELETE FROM {} WHERE {}", identifier(table_.name), key_condition()));
  bind_key(statement, 1, rows, row);
  statement.run();
}

void TableWriter::note_for_children(std::int64_t offered_id, std::int64_t kept_id, bool removed) {
  if (!has_children_ || kept_id == 0) return;
  database_.run("INSERT INTO temp._millrace_upserted VALUES (?, ?, ?, ?)", offered_id, kept_id,
                table_.name, removed);
}

void TableWriter::write(const RowBatch& rows, const FileTag& file, Overwrites& overwrites) {
  // Under triggers, only a statement for each row shows which one they refuse or drop.
  if (table_.key.empty() && !has_triggers_) return insert(rows, 0, rows.size(), file);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    try {
      table_.key.empty() ? insert(rows, row, 1, file) : upsert(rows, row, file, overwrites);
    } catch (const Failure& failure) {
      if (!failure.blames_values()) throw;
      refuse(rows, row, failure.reason);
    }
  }
}

}  // namespace millrace::sqlite
