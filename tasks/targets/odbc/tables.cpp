// How tables are found and described. table_changes.cpp has the changes to them.
#include "tasks/targets/odbc/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tasks/system/text.h"
#include "tasks/targets/sql/server_tables.h"
#include "tasks/targets/sql/table_changes.h"

namespace millrace::odbc {

void Tables::forget_if_outdated() {
  if (std::exchange(known_at_, transaction_.tables_version()) == known_at_) return;
  names_.clear();
  known_.clear();
  indexed_.clear();
}

void Tables::forget(const std::string& name) {
  ++changes_;
  names_.clear();
  std::erase_if(known_,
                [&](const auto& each) { return stored_name(each.first) == stored_name(name); });
}

const std::vector<std::string>& Tables::names_in(const std::string& schema) {
  forget_if_outdated();
  if (!names_.contains(schema)) names_[schema] = table_names(link_, schema);
  return names_[schema];
}

// `column` is empty for the table itself.
std::vector<Repair>::iterator Tables::pending_drop(const std::string& table,
                                                   const std::string& column) {
  return std::ranges::find_if(transaction_.pending_drops(), [&](const Repair& drop) {
    return drop.table == table && equal_ignoring_case(drop.part, column);
  });
}

// Names match in any case, as they do in SQLite.
std::optional<Table> Tables::find_in(const std::string& schema, const std::string& name) {
  const std::vector<std::string>& names = names_in(schema);
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [wanted = stored_name(name)](const std::string& each) {
      return equal_ignoring_case(each, wanted);
    });
  }
  const auto is_dropped = [&](const std::string& column) {
    return pending_drop(*found, column) != transaction_.pending_drops().end();
  };
  if (found == names.end() || is_dropped("")) return std::nullopt;
  Table table = read_table(link_, schema, *found);
  table.name = name;
  std::erase_if(table.columns, [&](const auto& column) { return is_dropped(column.first); });
  return table;
}

const std::optional<Table>& Tables::look_up(const std::string& name) {
  forget_if_outdated();
  if (const auto known = known_.find(name); known != known_.end()) return known->second;
  std::optional<Table> table;
  if (link_.ledger_schema() != link_.schema()) table = find_in(link_.ledger_schema(), name);
  if (!table || !belongs_with_ledger(*table)) table = find_in(link_.schema(), name);
  return known_[name] = std::move(table);
}

const Table& Tables::describe(const std::string& name) {
  const std::optional<Table>& table = look_up(name);
  if (!table) throw missing_table(name);
  return *table;
}

// A name in lower case is one of ours, and any other is as the database has it.
std::string Tables::quote(std::string_view name) const {
  return link_.quote(lower(name) == name ? stored_name(name) : name);
}

std::string Tables::own_name(const std::string& name) const {
  return link_.qualified(link_.ledger_schema(), stored_name(name));
}

std::string Tables::type_name(const ColumnType& type) const {
  const Types& types = link_.product().types;
  switch (type.kind) {
    case Kind::integer:
      return std::string(types.integer);
    case Kind::decimal:
      if (type.precision == 0) return std::string(types.open_decimal);
      if (type.precision > types.most_digits || type.scale > types.most_scale) break;
      return fmt::format("{}({},{})", types.decimal, type.precision, type.scale);
    case Kind::real:
      return std::string(types.real);
    case Kind::boolean:
      return std::string(types.boolean);
    case Kind::date:
      return std::string(types.date);
    case Kind::timestamp:
      return std::string(types.timestamp);
    default:
      break;
  }
  return std::string(types.text);
}

std::string Tables::obstacle(const std::string& name) {
  const std::optional<Table>& table = look_up(name);
  return table ? table->obstacle : "";
}

TableDialect::Columns Tables::columns(const StoredTable& table) {
  const auto& all = describe(table.name).columns;
  return {all.begin(), all.end()};
}

TableDialect::Keys Tables::keys(const StoredTable& table, const std::string& /*ours*/) {
  Keys found;
  for (auto& [name, index] : read_indexes(link_, describe(table.name).schema, table.stored_name)) {
    if (index.is_unique) found[name] = std::move(index.columns);
  }
  return found;
}

std::vector<std::string> Tables::deferred_constraints(const StoredTable& table) {
  return link_.texts(link_.product().dictionary.deferred_constraints,
                     {describe(table.name).schema, table.stored_name});
}

// A table that someone else has made gets `_id` without a unique index.
bool Tables::is_of_our_making(const StoredTable& table) {
  return std::ranges::any_of(keys(table, ""), [](const auto& key) {
    return key.second.size() == 1 && lower(key.second[0]) == "_id";
  });
}

std::vector<std::string> Tables::taken_names() {
  std::vector<std::string> names;
  for (const std::string& name : names_in(link_.schema())) {
    if (!transaction_.has_kept(name)) names.push_back(lower(name));
  }
  return names;
}

}  // namespace millrace::odbc
