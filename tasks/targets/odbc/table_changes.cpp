// The changes that Tables makes, each with what would undo it.
#include "tasks/targets/sql/table_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/system/text.h"
#include "tasks/targets/odbc/sql_text.h"
#include "tasks/targets/odbc/tables.h"
#include "tasks/targets/sql/server_tables.h"
#include "tasks/targets/sql/unique_word.h"

namespace millrace::odbc {
namespace {

using Needs = Repair::Needs;

constexpr const char* kWholeTable = "*";  // as Dictionary::dependents takes it

std::string in_string(std::string_view name) {
  return doubled(name, "'");
}

Repair dropping_column(const Link& link, const Table& table, const std::string& column,
                       Needs needs) {
  return {needs, table.schema, table.stored_name, column,
          fmt::format("ALTER TABLE {} DROP COLUMN {}", table.sql_name, link.quote(column))};
}

}  // namespace

std::size_t key_texts_with(const TableSpec& spec, std::size_t column) {
  const auto may_be_text = [&](std::size_t each) {
    const Kind kind = spec.columns[each].type.kind;
    return kind == Kind::text || kind == Kind::xml || kind == Kind::any;
  };
  if (std::ranges::count(spec.key, column) == 0) return 0;
  return std::max<std::size_t>(
      static_cast<std::size_t>(std::ranges::count_if(spec.key, may_be_text)), 1);
}

// An index takes only text of a bounded length, which the key's columns share.
std::string Tables::full_type(const ColumnType& type, std::size_t key_texts,
                              bool follows_values) const {
  const Product& product = link_.product();
  std::string name = type_name(type);
  if (key_texts > 0 && name == product.types.text) {
    const std::size_t length = static_cast<std::size_t>(product.types.key_characters) / key_texts;
    name = filled(product.types.key_text, {{"length", std::to_string(length)}});
  }
  return follows_values
             ? name + filled(product.alterations.comment_clause, {{"comment", kFollowsValues}})
             : name;
}

void Tables::add_comments(const std::string& schema, const std::string& table,
                          const std::vector<ColumnSpec>& columns,
                          std::vector<std::string>& statements) const {
  const std::string_view pattern = link_.product().alterations.comment;
  for (const ColumnSpec& column : columns) {
    if (pattern.empty() || column.type.kind != Kind::any) continue;
    const std::string name = stored_name(column.name);
    statements.push_back(filled(pattern, {{"table", link_.qualified(schema, table)},
                                          {"column", link_.quote(name)},
                                          {"comment", kFollowsValues},
                                          {"schema_text", in_string(schema)},
                                          {"table_text", in_string(table)},
                                          {"column_text", in_string(name)}}));
  }
}

void Tables::create_in(const std::string& schema, const std::string& name,
                       const std::string& definitions, const std::vector<ColumnSpec>& columns) {
  const std::string stored = stored_name(name);
  const std::string table = link_.qualified(schema, stored);
  if (const auto old = pending_drop(stored, ""); old != transaction_.pending_drops().end()) {
    const std::string aside = stored_name("_millrace_dropped_" + unique_word());
    move_table(schema, stored, aside);
    *old = {Needs::table, schema, aside, "", "DROP TABLE " + link_.qualified(schema, aside)};
  }
  std::vector<std::string> statements{fmt::format("CREATE TABLE {} ({}) {}", table, definitions,
                                                  link_.product().alterations.table_options)};
  add_comments(schema, stored, columns, statements);
  forget(name);
  try {
    transaction_.alter(statements,
                       {{Needs::empty_table, schema, stored, "", "DROP TABLE " + table}});
  } catch (const Failure& failure) {
    throw misfit(name, link_.database(),
                 fmt::format("it cannot be created: {}; have its owner run {}", failure.reason,
                             trim(statements[0])));
  }
}

void Tables::create(const TableSpec& spec) {
  const std::vector<ColumnSpec> written = spec.written_columns();
  std::vector<std::string> definitions;
  definitions.reserve(written.size());
  for (const ColumnSpec& column : written) {
    // `_id` comes first, and then the spec's own columns.
    const std::size_t key_texts =
        definitions.empty() ? 0 : key_texts_with(spec, definitions.size() - 1);
    definitions.push_back(link_.quote(stored_name(column.name)) + " " +
                          full_type(column.type, key_texts, column.type.kind == Kind::any));
  }
  definitions[0] += " PRIMARY KEY";
  create_in(spec.is_own ? link_.ledger_schema() : link_.schema(), spec.name,
            join(definitions, ", "), written);
}

void Tables::create_own(SqlDialect& /*dialect*/, const std::string& name,
                        const std::string& columns) {
  create_in(link_.ledger_schema(), name, link_.translate(columns).sql, {});
}

// A column whose drop is still pending can be emptied, and serve as the new one of its name.
bool Tables::keep_dropped_column(const Table& table, const ColumnSpec& column) {
  const auto drop = pending_drop(table.stored_name, stored_name(column.name));
  if (drop == transaction_.pending_drops().end()) return false;
  const std::string name = drop->part;
  if (!read_table(link_, table.schema, table.stored_name)
           .columns.at(lower(name))
           .keeps_values(column.type)) {
    throw misfit(table.name, link_.database(),
                 fmt::format("column '{}' would have to go and come back with another type in one "
                             "transaction; load the files one at a time",
                             column.name));
  }
  transaction_.pending_drops().erase(drop);
  transaction_.run({fmt::format("UPDATE {} SET {} = NULL", table.sql_name, link_.quote(name))});
  return true;
}

void Tables::add_columns(const StoredTable& table, const std::vector<ColumnSpec>& columns) {
  const Alterations& alterations = link_.product().alterations;
  const Table stored = describe(table.name);
  forget(table.name);
  std::vector<ColumnSpec> added;
  std::vector<std::string> definitions;
  std::vector<Repair> undo;
  for (const ColumnSpec& column : columns) {
    if (keep_dropped_column(stored, column)) continue;
    const std::string name = stored_name(column.name);
    added.push_back(column);
    definitions.push_back(link_.quote(name) + " " +
                          full_type(column.type, 0, column.type.kind == Kind::any));
    undo.push_back(dropping_column(link_, stored, name, Needs::empty_column));
  }
  if (added.empty()) return;
  std::vector<std::string> statements{filled(
      alterations.add_columns,
      {{"table", stored.sql_name}, {"columns", join(definitions, alterations.between_columns)}})};
  add_comments(stored.schema, stored.stored_name, added, statements);
  try {
    transaction_.alter(statements, undo);
  } catch (const Failure& failure) {
    throw misfit(table.name, link_.database(),
                 fmt::format("it lacks columns, which cannot be added: {}; have its owner run {}",
                             failure.reason, statements[0]));
  }
}

bool Tables::is_too_long_for_key(const Column& column) const {
  constexpr int kLongestIndexed = 4000;
  return link_.product().types.key_characters > 0 && column.is_text() &&
         (column.length == Column::kNoBound || column.length > kLongestIndexed);
}

void Tables::create_key(SqlDialect& /*dialect*/, const StoredTable& table, const std::string& index,
                        const std::vector<std::string>& columns) {
  const Table stored = describe(table.name);
  for (const std::string& name : columns) {
    const Column& column = stored.columns.at(lower(name));
    if (!is_too_long_for_key(column)) continue;
    throw misfit(
        table.name, link_.database(),
        fmt::format("column '{}' is {}, which is too long for a key; run {}", name, column.declared,
                    filled(link_.product().alterations.retype,
                           {{"table", stored.sql_name},
                            {"column", column.sql_name},
                            {"type", full_type({}, columns.size(), column.follows_values)}})));
  }
  transaction_.alter(
      {making_key(stored, index, columns)},
      {{Needs::index, stored.schema, stored.stored_name, index, dropping_index(stored, index)}});
}

std::string Tables::making_key(const Table& table, const std::string& index,
                               const std::vector<std::string>& columns) const {
  std::vector<std::string> quoted;
  quoted.reserve(columns.size());
  for (const std::string& name : columns) quoted.push_back(link_.quote(name));
  return fmt::format("CREATE UNIQUE INDEX {} ON {} ({}){}", link_.quote(index), table.sql_name,
                     join(quoted, ", "),
                     filled(link_.product().alterations.key_filter,
                            {{"not_null", join(quoted, " IS NOT NULL AND ") + " IS NOT NULL"}}));
}

void Tables::fit_for_key(const TableSpec& spec) {
  for (const std::size_t place : spec.key) {
    const Table table = describe(spec.name);
    const auto column = table.columns.find(lower(stored_name(spec.columns[place].name)));
    if (column == table.columns.end() || !is_too_long_for_key(column->second)) continue;
    alter_type(table, column->second, full_type({}, key_texts_with(spec, place), false), "");
    forget(spec.name);
  }
}

std::string Tables::dropping_index(const Table& table, const std::string& index) const {
  return filled(link_.product().alterations.drop_index, {{"table", table.sql_name},
                                                         {"index", link_.quote(index)},
                                                         {"schema", link_.quote(table.schema)}});
}

void Tables::drop_key(const StoredTable& table, const std::string& index) {
  const Table stored = describe(table.name);
  const std::string undo = making_key(stored, index, keys(table, index).at(index));
  transaction_.alter({dropping_index(stored, index)},
                     {{Needs::no_index, stored.schema, stored.stored_name, index, undo}});
}

// An index only saves time, so it needs no undoing, and an account may lack the right to make one.
void Tables::ensure_index(const StoredTable& table, std::string_view column) {
  const Table& stored = describe(table.name);
  if (not_ours_to_index_.contains(stored.sql_name) ||
      !indexed_.emplace(stored.sql_name, column).second)
    return;
  for (const auto& [name, index] : read_indexes(link_, stored.schema, stored.stored_name)) {
    if (equal_ignoring_case(index.columns[0], column)) return;
  }
  // A table that has been renamed keeps its indexes, so the names must not clash with a
  // successor's.
  const std::string name = stored_name(fmt::format("_millrace{}_{}", column, unique_word()));
  try {
    transaction_.alter({fmt::format("CREATE INDEX {} ON {} ({})", link_.quote(name),
                                    stored.sql_name, quote(column))},
                       {});
  } catch (const Failure& failure) {
    if (!failure.state.starts_with("42") && failure.state != "HY000") throw;
    not_ours_to_index_.insert(stored.sql_name);
  }
}

void Tables::alter_type(const Table& table, const Column& column, const std::string& type,
                        const std::string& before) {
  const auto giving = [&](const std::string& spelled) {
    return filled(link_.product().alterations.retype,
                  {{"table", table.sql_name}, {"column", column.sql_name}, {"type", spelled}});
  };
  const std::string collation = column.collation.empty() ? "" : " COLLATE " + column.collation;
  transaction_.alter({giving(type)}, {{Needs::column, table.schema, table.stored_name, column.name,
                                       giving(column.declared + collation + before)}});
}

void Tables::retype(const Table& table, const Column& column, Kind kind, std::size_t key_texts) {
  const Alterations& alterations = link_.product().alterations;
  try {
    alter_type(table, column, full_type({kind}, key_texts, true),
               filled(alterations.comment_clause, {{"comment", kFollowsValues}}));
  } catch (const Failure& failure) {
    throw Error(
        fmt::format("column {} of {} must become {} to hold a new value, but the database "
                    "refuses that: {}; remove what stands in the way, or declare the column's type",
                    column.name, table.stored_name, type_name({kind}), failure.reason));
  }
  const bool had_fixed_scale = column.scale > 0 && kind == Kind::text;
  if (had_fixed_scale && !alterations.trim_zeros.empty())
    transaction_.run(
        {filled(alterations.trim_zeros, {{"table", table.sql_name}, {"column", column.sql_name}})});
  forget(table.name);
}

// Empty if nothing of the user's depends on the column.
std::string Tables::dependent(const Table& table, const std::string& column) {
  return link_.text(link_.product().dictionary.dependents,
                    {table.schema, table.stored_name, column});
}

void Tables::require_free_to_rename(const Table& table, const std::string& column) {
  const std::string what =
      column == kWholeTable ? "table " + table.name : table.name + "." + column;
  const std::string user =
      link_.product().alterations.renames_reach_views ? "" : dependent(table, column);
  if (!user.empty()) {
    throw Error(
        fmt::format("{} must be renamed, which in {} would break {}; drop that, run again, and "
                    "make it anew",
                    what, link_.product().name, user));
  }
  if (transaction_.depends_on(table.sql_name, column == kWholeTable ? "" : link_.quote(column))) {
    throw Error(
        fmt::format("{} cannot rename {} in a transaction that has written to it; run `millrace "
                    "layout --apply` first",
                    link_.product().name, what));
  }
}

void Tables::move_table(const std::string& schema, const std::string& from, const std::string& to) {
  const auto renaming = [&](const std::string& old_name, const std::string& new_name) {
    const std::string table = link_.qualified(schema, old_name);
    return filled(link_.product().alterations.rename_table,
                  {{"table", table},
                   {"to", link_.quote(new_name)},
                   {"to_in_schema", link_.qualified(schema, new_name)},
                   {"table_text", in_string(table)},
                   {"to_text", in_string(new_name)}});
  };
  // The repair goes by the new name, and must not find another's table under it.
  if (has_table(link_, schema, to))
    throw Error(
        fmt::format("{} already has a table {}; choose another name", link_.database(), to));
  transaction_.note_rename();
  forget(from);
  forget(to);
  transaction_.alter({renaming(from, to)}, {{Needs::table, schema, to, "", renaming(to, from)}});
}

void Tables::rename(const StoredTable& table, const std::string& name) {
  const Table stored = describe(table.name);
  require_free_to_rename(stored, kWholeTable);
  move_table(stored.schema, stored.stored_name, stored_name(name));
}

void Tables::rename_column(const StoredTable& table, const std::string& from,
                           const std::string& to) {
  const Table stored = describe(table.name);
  const auto renaming = [&](const std::string& present, const std::string& wanted) {
    return filled(link_.product().alterations.rename_column,
                  {{"table", stored.sql_name},
                   {"from", link_.quote(present)},
                   {"to", link_.quote(wanted)},
                   {"table_text", in_string(stored.sql_name)},
                   {"from_text", in_string(doubled(present, "]"))},
                   {"to_text", in_string(wanted)}});
  };
  const std::string old_name = stored_name(from);
  const std::string new_name = stored_name(to);
  require_free_to_rename(stored, old_name);
  transaction_.note_rename();
  if (pending_drop(stored.stored_name, new_name) != transaction_.pending_drops().end())
    throw Error(fmt::format("the table {} has a column {} until the commit; choose another name",
                            table.name, to));
  forget(table.name);
  transaction_.alter(
      {renaming(old_name, new_name)},
      {{Needs::column, stored.schema, stored.stored_name, new_name, renaming(new_name, old_name)}});
}

// A database would drop a user's index with the column, or leave a view broken, unasked.
void Tables::drop_moved_columns(const Promotion& promotion) {
  const std::set<std::string> emptied(promotion.emptied.begin(), promotion.emptied.end());
  std::vector<Repair> drops;
  for (const Promotion::Move& move : promotion.moves) {
    const Table& table = describe(move.from_table);
    const std::string column = stored_name(move.from_column);
    const bool goes_whole = emptied.contains(move.from_table);
    std::string user = dependent(table, goes_whole ? kWholeTable : column);
    for (const auto& [name, index] : read_indexes(link_, table.schema, table.stored_name)) {
      if (std::ranges::count(index.columns, column) > 0 && !lower(name).starts_with("_millrace"))
        user = "index " + name;
    }
    if (!user.empty()) throw move.blocked_by(user);
    if (!goes_whole) drops.push_back(dropping_column(link_, table, column, Needs::column));
  }
  for (const std::string& name : emptied) {
    const Table& table = describe(name);
    drops.push_back(
        {Needs::table, table.schema, table.stored_name, "", "DROP TABLE " + table.sql_name});
  }
  for (const Repair& drop : drops) {
    forget(drop.table);
    transaction_.drop(drop);
  }
}

}  // namespace millrace::odbc
