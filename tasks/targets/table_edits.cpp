#include "tasks/targets/table_edits.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tasks/system/hash.h"
#include "tasks/system/text.h"
#include "tasks/targets/sql/sql_row_writer.h"
#include "tasks/targets/sql/table_changes.h"
#include "tasks/targets/stored_rows.h"

namespace millrace {
namespace {

constexpr std::string_view kLayoutMark = "layout";

// Where a name passes on, all go to names of our own first.
std::vector<TableEdits::NewNames> in_rounds(const TableEdits::NewNames& names) {
  if (std::ranges::none_of(names, [&](const auto& each) { return names.contains(each.second); }))
    return {names};
  std::vector<TableEdits::NewNames> rounds(2);
  for (const auto& [from, to] : names) {
    const std::string aside = fmt::format("_millrace_aside_{}", rounds[0].size());
    rounds[0][from] = aside;
    rounds[1][aside] = to;
  }
  return rounds;
}

// Counts each load's rows under the names that their tables now have.
void rename_in_ledger(SqlDialect& dialect, const std::map<std::string, std::string>& names) {
  if (names.empty()) return;
  for (const auto& [from, to] : names)
    dialect.run("UPDATE _millrace_overwrites SET table_name = $1 WHERE table_name = $2",
                {to, from});
  Ledger ledger(dialect);
  std::vector<Load> changed;
  ledger.each_load([](const std::string& /*name*/) { return true; },
                   [&](const Load& load) {
                     RowCounts rows;
                     bool differs = false;
                     for (const auto& [table, count] : load.rows.entries()) {
                       const auto renamed = names.find(lower(table));
                       differs |= renamed != names.end();
                       rows.add(renamed != names.end() ? renamed->second : table, count);
                     }
                     if (differs)
                       changed.push_back({.id = load.id, .rows = rows, .effects = load.effects});
                   });
  for (const Load& load : changed) ledger.amend(load.id, load.rows, load.effects);
}

Promotion::Move retyped_column(const std::string& table, const ColumnSpec& column) {
  return {.from_table = table,
          .from_column = column.name,
          .need = fmt::format("{}.{} must change its type", table, column.name)};
}

}  // namespace

TableEdits Catalogue::edits() {
  return TableEdits(dialect_);
}

void TableEdits::ensure(const std::vector<TableSpec>& tables) {
  dialect_.begin_change();
  ensure_tables(dialect_, tables);
}

bool TableEdits::has_value(const std::string& table, const std::string& column,
                           const std::string& value) {
  return dialect_.has_rows(
      fmt::format("{} WHERE CAST({} AS {}) = $1", required_table(dialect_, table).sql_name,
                  dialect_.tables().quote(column), dialect_.traits.text_type),
      {value});
}

void TableEdits::rename_tables(const NewNames& names) {
  for (const NewNames& round : in_rounds(names)) {
    for (const auto& [from, to] : round)
      dialect_.tables().rename(required_table(dialect_, from), to);
    rename_in_ledger(dialect_, round);
  }
}

void TableEdits::rename_columns(const std::string& table, const NewNames& names) {
  for (const NewNames& round : in_rounds(names)) {
    for (const auto& [from, to] : round) rename_column(table, from, to);
  }
}

void TableEdits::rename_column(const std::string& table, const std::string& from,
                               const std::string& to) {
  TableDialect& tables = dialect_.tables();
  const StoredTable stored = required_table(dialect_, table);
  if (tables.columns(stored).contains(to))
    throw Error(
        fmt::format("the table {} already has a column {}; choose another name", table, to));
  tables.rename_column(stored, from, to);
}

// The values pass through a table of their own, so that the database's usual writer stores them.
std::optional<std::string> TableEdits::convert_column(const std::string& table,
                                                      const ColumnSpec& column,
                                                      const StopFlag& stop) {
  TableDialect& tables = dialect_.tables();
  const std::string interim =
      "_millrace_converted_" + content_hash(table + "." + column.name).substr(0, 8);
  const TableSpec converted{interim, {{"row_id", {Kind::integer}}, {"value", column.type}}};
  ensure_table(dialect_, converted);
  if (auto misfit = write_converted(table, column, converted, stop)) return misfit;
  const auto copy_back = [&](const std::string& name) {
    dialect_.with_scans([&] {
      dialect_.update_joined(
          required_table(dialect_, table).sql_name, tables.quote(tables.stored_name(name)),
          "c.value", required_table(dialect_, interim).sql_name + " c", "c.row_id = t._id", {});
    });
  };
  Promotion::Move old = retyped_column(table, column);
  if (tables.change_type(old, column.type, false)) {
    copy_back(column.name);
    tables.drop_moved_columns({.emptied = {interim}});
  } else {
    // One of the two columns needs another name for as long as both are there.
    const bool old_gives_way = dialect_.traits.drops_after_commit;
    const std::string& new_name = old_gives_way ? column.name : interim;
    if (old_gives_way) rename_column(table, column.name, old.from_column = interim);
    tables.add_columns(required_table(dialect_, table), {{new_name, column.type}});
    copy_back(new_name);
    tables.drop_moved_columns({.moves = {old}, .emptied = {interim}});
    if (!old_gives_way) rename_column(table, interim, column.name);
  }
  tables.note_types(required_table(dialect_, table), {column});
  return std::nullopt;
}

void TableEdits::widen_column(const std::string& table, const ColumnSpec& column,
                              const StopFlag& stop) {
  if (dialect_.tables().change_type(retyped_column(table, column), column.type, true)) return;
  if (const auto misfit = convert_column(table, column, stop)) throw Error(*misfit);
}

std::optional<std::string> TableEdits::write_converted(const std::string& table,
                                                       const ColumnSpec& column,
                                                       const TableSpec& into,
                                                       const StopFlag& stop) {
  const ValueConversion conversion(column.type, column.spelling.get());
  const TableDialect& tables = dialect_.tables();
  SqlRowWriter writer(dialect_, {into}, {});
  writer.begin_file({}, column.name);
  std::optional<std::string> misfit;
  std::int64_t count = 0;
  const auto write_page = [&](const RowBatch& rows) {
    RowBatch batch;
    for (std::size_t row = 0; row < rows.size() && !misfit; ++row) {
      if (rows.cell(row, 0).is_null()) continue;
      batch.start_row({.id = ++count});
      batch.add(rows.cell(row, 2));
      if (const auto cause = conversion.add(rows.cell(row, 0), batch))
        misfit = unconvertible_value(table, column.name, rows.cell(row, 1), *cause);
    }
    if (!misfit) writer.write(0, batch, column.name);
  };
  read_in_pages(dialect_, required_table(dialect_, table),
                tables.quote(tables.stored_name(column.name)), stop, write_page);
  if (!misfit) writer.end_file();
  return misfit;
}

void TableEdits::merge_tables(const std::vector<TableMerge>& merges) {
  const TableDialect& tables = dialect_.tables();
  std::map<std::string, std::string> names;
  std::set<std::string> keyed;
  for (const TableMerge& merge : merges) {
    std::string sources = "_id, _position, _file, _file_id";
    std::string targets = sources;
    for (const auto& [from, to] : merge.columns) {
      sources += ", " + tables.quote(from);
      targets += ", " + tables.quote(to);
    }
    if (!merge.key_column.empty()) {
      sources += fmt::format(", CAST($1 AS {})", dialect_.traits.text_type);
      targets += ", " + tables.quote(merge.key_column);
    }
    const std::string sql = fmt::format("INSERT INTO {} ({}) SELECT {} FROM {}",
                                        required_table(dialect_, merge.to).sql_name, targets,
                                        sources, required_table(dialect_, merge.from).sql_name);
    if (merge.key_column.empty()) {
      dialect_.run(sql, {});
    } else {
      dialect_.run(sql, {merge.key});
      keyed.insert(merge.to);
    }
    names[merge.from] = merge.to;
  }
  // Each key was the first row of a table of its own.
  for (const std::string& table : keyed) {
    const std::string name = required_table(dialect_, table).sql_name;
    dialect_.update_joined(
        name, "_position", "r.n",
        fmt::format(
            "(SELECT _id, row_number() OVER (PARTITION BY _parent_id ORDER BY _id) AS n FROM {}) r",
            name),
        "r._id = t._id", {});
  }
  Promotion gone;
  for (const TableMerge& merge : merges) {
    gone.emptied.push_back(merge.from);
    gone.moves.push_back(
        {.from_table = merge.from,
         .from_column = "_file",
         .need = fmt::format("the rows of {} must move to table {}", merge.from, merge.to)});
  }
  dialect_.tables().drop_moved_columns(gone);
  rename_in_ledger(dialect_, names);
}

void TableEdits::drop_table(const std::string& table) {
  dialect_.begin_change();
  dialect_.tables().drop_moved_columns({.emptied = {table}});
}

void TableEdits::clear_paths() {
  dialect_.begin_change();
  dialect_.run("DELETE FROM _millrace_paths", {});
}

std::string TableEdits::note(const std::string& name) {
  return Ledger(dialect_).peek_value(kLayoutMark, name).value_or("");
}

void TableEdits::set_note(const std::string& name, const std::string& text) {
  Ledger(dialect_).store_value(kLayoutMark, name, text);
}

}  // namespace millrace
