#include "tasks/targets/sqlite/table_writer.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <utility>

#include "tasks/system/text.h"
#include "tasks/targets/sqlite/batch_table.h"
#include "tasks/targets/sqlite/keys.h"
#include "tasks/targets/sqlite/triggers.h"
#include "tasks/targets/table_rules.h"

namespace millrace::sqlite {
namespace {

// For fewer rows, asking for the table's highest id costs more than knowing it saves.
constexpr std::size_t kWorthAsking = 64;
// So many new keys in a row make it likely that more follow, which repays a statement that fails.
constexpr std::size_t kNewKeysInARun = 16;
constexpr std::size_t kFewCacheMisses = 128;
constexpr std::size_t kCacheKibForKeys = std::size_t{56} * 1024;  // for some three million numbers

// Text is not copied: every statement is run and rebound before its batch or `room` is reused.
void bind_cell(sqlite3_stmt* statement, int parameter, const Cell& cell, std::string& room) {
  if (cell.is_null()) {
    sqlite3_bind_null(statement, parameter);
  } else if (cell.is_stored_as_text()) {
    const std::string_view text = spell(cell, room);
    sqlite3_bind_text(statement, parameter, text.data(), static_cast<int>(text.size()),
                      SQLITE_STATIC);
  } else if (cell.holds == Holds::integer) {
    sqlite3_bind_int64(statement, parameter, cell.integer);
  } else {
    sqlite3_bind_double(statement, parameter,
                        cell.holds == Holds::real ? cell.real : cell.decimal.as_real());
  }
}

void bind_file(Statement& statement, int parameter, const FileTag& file) {
  sqlite3_bind_text(statement.handle(), parameter, file.name.data(),
                    static_cast<int>(file.name.size()), SQLITE_STATIC);
  statement.bind(parameter + 1, file.file_id);
}

// Those in which SQLite would put something else in place of NULL: a number of its own in an
// INTEGER PRIMARY KEY, and beside triggers the default of a NOT NULL ON CONFLICT REPLACE.
std::vector<std::size_t> required_columns(Database& database, const TableSpec& table,
                                          bool has_triggers) {
  std::vector<std::size_t> required;
  for (const std::string& name : database.texts(
           "SELECT name FROM pragma_table_info(?1) WHERE (`notnull` AND ?2) OR (pk = 1 AND "
           "NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'))",
           table.name, has_triggers)) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (equal_ignoring_case(table.columns[column].name, name)) required.push_back(column);
    }
  }
  return required;
}

// The pages that have had to be read since the last call.
std::size_t take_cache_misses(Database& database) {
  int misses = 0;
  int unused = 0;
  sqlite3_db_status(database.handle(), SQLITE_DBSTATUS_CACHE_MISS, &misses, &unused, 1);
  return static_cast<std::size_t>(misses);
}

std::string highest_id_query(const TableSpec& table) {
  return "SELECT max(_id) FROM " + identifier(table.name);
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

TableWriter::TableWriter(Database& database, const TargetTable& table, std::int64_t& last_row_id,
                         WriteBehind& write_behind)
    : database_(database),
      table_(table.spec),
      last_row_id_(last_row_id),
      write_behind_(write_behind),
      is_routed_(table.settings.routed),
      has_triggers_(table.has_triggers),
      rooms_(table_.columns.size()) {
  const std::string& name = table.sql_name;
  // Someone else may have inserted rows, which SQLite numbers on from the highest id.
  if (table_.has_lineage)
    last_row_id = std::max(last_row_id, database.integer(highest_id_query(table_)).value_or(0));
  // OR FAIL spares SQLite a journal per statement, and overrides the table's own ON CONFLICT
  // clauses, which would lose rows. But it would override the clauses inside triggers too, so a
  // table that has any is written by run_under_triggers().
  const std::string_view on_conflict = has_triggers_ ? "" : "OR FAIL";
  std::vector<std::string> columns;
  for (const ColumnSpec& column : table_.written_columns())
    columns.push_back(identifier(column.name));
  insert_into_ = fmt::format("INSERT {} INTO {} ({}) ", on_conflict, name, join(columns, ", "));
  if (table_.key.empty()) return;
  ensure_instant_index(database, table_);
  find_.emplace(database,
                fmt::format("SELECT {}, {} FROM {} t WHERE {}",
                            table_.has_lineage ? "_id, _file_id" : "0, " + table.file_id_sql,
                            table_.parents.empty() ? "0, 0" : "_parent_id, _position", name,
                            key_condition(table_, 1)));
  for (std::string& column : columns) column += " = ?";
  if (table_.has_lineage) columns[0] = "_id = coalesce(_id, ?)";  // a row keeps its id for life
  update_.emplace(
      database, fmt::format("UPDATE {} {} SET {} WHERE {}", on_conflict, name, join(columns, ", "),
                            key_condition(table_, static_cast<int>(columns.size()) + 1)));
}

// Binds a value for each of the written columns, and returns the number of the next parameter.
int TableWriter::bind_row(Statement& statement, const RowBatch& rows, std::size_t row,
                          const FileTag& file) {
  sqlite3_stmt* handle = statement.handle();
  const RowLinks& links = rows.links(row);
  int parameter = 1;
  if (table_.has_lineage) sqlite3_bind_int64(handle, parameter++, file.id_base + links.id);
  for (std::size_t column = 0; column < table_.columns.size(); ++column) {
    bind_cell(handle, parameter++, rows.cell(row, column), rooms_[column]);
  }
  if (!table_.has_lineage) return parameter;
  if (!table_.parents.empty() && links.parent_id == 0) {
    sqlite3_bind_null(handle, parameter++);
    sqlite3_bind_null(handle, parameter++);
  } else if (!table_.parents.empty()) {
    sqlite3_bind_int64(handle, parameter++, file.id_base + links.parent_id);
    sqlite3_bind_int64(handle, parameter++, links.position);
  }
  bind_file(statement, parameter, file);
  return parameter + 2;
}

void TableWriter::bind_key(Statement& statement, int parameter, const RowBatch& rows,
                           std::size_t row) {
  for (const std::size_t column : table_.key) {
    bind_cell(statement.handle(), parameter++, rows.cell(row, column), rooms_[column]);
  }
}

void TableWriter::run_insert(BatchRows& source, const FileTag& file) {
  if (highest_id_ && source.count >= kWorthAsking && highest_id_->next()) {
    source.highest_id = highest_id_->integer(0);
    highest_id_->reset();
  }
  if (!insert_) insert_.emplace(database_, insert_into_ + select_batch_rows(database_, table_));
  bind_batch_rows(*insert_, source);
  if (table_.has_lineage) bind_file(*insert_, 2, file);
  if (has_triggers_) {
    run_under_triggers(*insert_, source.batch, source.first);
  } else {
    insert_->run();
  }
}

void TableWriter::insert(const RowBatch& rows, std::size_t first, std::size_t count,
                         const FileTag& file) {
  BatchRows source{rows, first, count, file.id_base};
  try {
    run_insert(source, file);
  } catch (const Failure& failure) {
    if (!failure.blames_values()) throw;
    refuse(rows, has_triggers_ ? first : source.first, failure.reason);
  }
}

std::size_t TableWriter::insert_while_new(const RowBatch& rows, std::size_t first,
                                          const FileTag& file) {
  BatchRows source{rows, first, rows.size() - first, file.id_base};
  try {
    run_insert(source, file);
    return source.count;
  } catch (const Failure& failure) {
    if (!failure.blames_values()) throw;
    // A repeated key leaves the rows before it in place. What has taken them back is no such thing.
    const std::size_t inserted = source.first - first;
    if (std::cmp_not_equal(database_.changes(), inserted))
      refuse(rows, source.first, failure.reason);
    return inserted;
  }
}

// `statement` inserts or updates that one row.
void TableWriter::run_under_triggers(Statement& statement, const RowBatch& rows, std::size_t row) {
  if (run_and_see_replacement(database_, statement))
    refuse(rows, row, "its ON CONFLICT REPLACE would delete another row unseen");
  if (database_.changes() == 0 && !is_routed_) refuse_as_dropped(rows, row);
}

// Empty if the row's line is known.
std::string TableWriter::naming(const RowBatch& rows, std::size_t row) const {
  constexpr std::size_t kValuesToKnowItBy = 3;
  if (rows.links(row).line != 0 || table_.columns.empty()) return "";
  std::vector<std::string> values;
  for (std::size_t i = 0; i < std::min(table_.columns.size(), kValuesToKnowItBy); ++i) {
    const Cell cell = rows.cell(row, i);
    const std::string text = cell_text(cell);
    values.push_back(table_.columns[i].name + " " +
                     (cell.is_stored_as_text() ? in_quotes(text) : text));
  }
  return fmt::format(" (the row with {})", join(values, ", "));
}

void TableWriter::refuse(const RowBatch& rows, std::size_t row, const std::string& reason) const {
  throw refused_row(table_.name, reason + naming(rows, row), rows.links(row).line);
}

void TableWriter::refuse_as_dropped(const RowBatch& rows, std::size_t row) const {
  throw dropped_rows(table_.name, 1, rows.links(row).line, naming(rows, row));
}

std::optional<StoredRow> TableWriter::find(const RowBatch& rows, std::size_t row) {
  bind_key(*find_, 1, rows, row);
  if (!find_->next()) return std::nullopt;
  const StoredRow stored{find_->integer(0), find_->integer(1), find_->integer(2),
                         find_->integer(3)};
  find_->reset();
  return stored;
}

// New keys mostly come in long runs. So after a few, the rest of the batch is inserted without a
// look at the table, until its index refuses a row.
void TableWriter::upsert_all(const RowBatch& rows, const FileTag& file, TableChanges& changes) {
  bool may_insert_blindly = table_.has_lineage && !has_triggers_ && !table_.takes_plain_actions &&
                            rows.size() > kNewKeysInARun && refuses_repeated_key(database_, table_);
  for (std::size_t row = 0; row < rows.size(); ++row)
    may_insert_blindly &= rows.links(row).action == RowAction::write;

  std::size_t new_keys = 0;
  for (std::size_t row = 0; row < rows.size();) {
    if (may_insert_blindly && new_keys == kNewKeysInARun) {
      const std::size_t inserted = insert_while_new(rows, row, file);
      changes.added += static_cast<std::int64_t>(inserted);
      row += inserted;
      new_keys = 0;
      continue;
    }
    const std::int64_t added_before = changes.added;
    try {
      upsert(rows, row, file, changes);
    } catch (const Failure& failure) {
      if (!failure.blames_values()) throw;
      refuse(rows, row, failure.reason);
    }
    new_keys = changes.added > added_before ? new_keys + 1 : 0;
    ++row;
  }
}

void TableWriter::upsert(const RowBatch& rows, std::size_t row, const FileTag& file,
                         TableChanges& changes) {
  const RowLinks& links = rows.links(row);
  const StoredRow offered{file.id_base + links.id, file.file_id,
                          links.parent_id != 0 ? file.id_base + links.parent_id : 0,
                          links.position};
  const bool is_plain_insert = table_.takes_plain_actions && links.action == RowAction::insert;
  const std::optional<StoredRow> stored = is_plain_insert ? std::nullopt : find(rows, row);
  const UpsertStep step = decide_upsert(table_, rows, row, file, offered, stored, changes);
  if (step == UpsertStep::insert) {
    insert(rows, row, 1, file);
    ++changes.added;
  } else if (step == UpsertStep::update) {
    update(rows, row, file);
  } else if (step == UpsertStep::remove && stored) {
    remove(rows, row);
    if (stored->id > file.id_base) --changes.added;
  }
}

void TableWriter::update(const RowBatch& rows, std::size_t row, const FileTag& file) {
  bind_key(*update_, bind_row(*update_, rows, row, file), rows, row);
  if (!has_triggers_) return update_->run();
  run_under_triggers(*update_, rows, row);
  // An AFTER trigger may have deleted the row, or put the old one back.
  if (table_.has_lineage && !is_routed_ &&
      find(rows, row).value_or(StoredRow()).file_id != file.file_id)
    refuse_as_dropped(rows, row);
}

void TableWriter::remove(const RowBatch& rows, std::size_t row) {
  Statement& statement = database_.query(
      fmt::format("DELETE FROM {} WHERE {}", identifier(table_.name), key_condition(table_, 1)));
  bind_key(statement, 1, rows, row);
  statement.run();
  if (database_.changes() == 0 && !is_routed_) throw undeleted_rows(table_.name);
}

void TableWriter::refuse_nulls(const RowBatch& rows) const {
  for (const std::size_t column : required_columns_) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!rows.column(column).is_null(row) || rows.links(row).action == RowAction::remove)
        continue;
      refuse(rows, row,
             fmt::format("NOT NULL constraint failed: {}.{}", table_.name,
                         table_.columns[column].name));
    }
  }
}

// This waits for the first rows, since most tables of a large layout get none from most files.
void TableWriter::examine_table() {
  required_columns_ = required_columns(database_, table_, has_triggers_);
  if (table_.has_lineage && !has_triggers_ && numbers_rows(database_, table_.name))
    highest_id_.emplace(database_, highest_id_query(table_));
  is_examined_ = true;
}

TableChanges TableWriter::write(const RowBatch& rows, const FileTag& file) {
  if (!is_examined_) examine_table();
  std::int64_t highest = 0;
  for (std::size_t row = 0; row < rows.size(); ++row)
    highest = std::max(highest, rows.links(row).id);
  last_row_id_ = std::max(last_row_id_, file.id_base + highest);
  refuse_nulls(rows);
  TableChanges changes;
  if (table_.key.empty()) {
    // Under triggers, only a statement for each row shows which one they refuse or drop.
    const std::size_t step = has_triggers_ ? 1 : rows.size();
    for (std::size_t row = 0; row < rows.size(); row += step) insert(rows, row, step, file);
    changes.added = static_cast<std::int64_t>(rows.size());
  } else {
    upsert_all(rows, file, changes);
    // Keys that come in no order need all of their index in the cache. Others are quicker with the
    // small one, which fits the processor's.
    if (take_cache_misses(database_) > kFewCacheMisses + rows.size() / 8)
      database_.execute(fmt::format("PRAGMA cache_size = -{}", kCacheKibForKeys));
  }
  write_behind_.note_written(rows.bytes());
  return changes;
}

}  // namespace millrace::sqlite
