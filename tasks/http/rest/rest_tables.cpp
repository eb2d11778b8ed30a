#include "tasks/http/rest/rest_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace millrace {
namespace {

void add_key_columns(RestTable& table, const KeyColumns& key, const RestTable* parent) {
  for (const std::string& name : key.names)
    table.spec.columns.push_back({name, {Kind::any}, Kind::text});
  table.origins.resize(key.names.size());
  table.own_key = key.own;
  for (const auto& [column, parent_column] : key.inherited) {
    if (!key.own.empty()) table.spec.key.push_back(column);
    if (table.origins[column].parent_column) continue;
    table.origins[column].parent_column = parent_column;
    table.spec.columns[column].read_as = parent->spec.columns[parent_column].read_as;
  }
  table.spec.key.insert(table.spec.key.end(), key.own.begin(), key.own.end());
}

void add_field_columns(RestTable& table, const std::vector<ColumnSpec>& fields) {
  std::vector<ColumnSpec>& columns = table.spec.columns;
  std::map<std::string, std::size_t> places;
  for (const ColumnSpec& column : columns) places.emplace(lower(column.name), places.size());
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const std::size_t column =
        places.emplace(lower(fields[field].name), columns.size()).first->second;
    if (column == columns.size()) {
      columns.push_back(fields[field]);
      table.origins.emplace_back();
    }
    table.origins[column].field = field;
    if (!table.origins[column].parent_column) columns[column].read_as = fields[field].read_as;
  }
}

}  // namespace

std::optional<std::size_t> RestTable::find(const std::string& column) const {
  const auto found = std::ranges::find(spec.columns, column, &ColumnSpec::name);
  if (found == spec.columns.end()) return std::nullopt;
  return static_cast<std::size_t>(found - spec.columns.begin());
}

RowBatch RestTable::keyed_row(const RowBatch& fields, std::size_t row,
                              const RowBatch* parent) const {
  RowBatch keyed;
  keyed.start_row(fields.links(row));
  for (const Origin& origin : origins) {
    if (origin.parent_column) {
      keyed.add(parent->cell(0, *origin.parent_column));
    } else if (origin.field) {
      keyed.add(fields.cell(row, *origin.field));
    } else {
      keyed.add_null();
    }
  }
  return keyed;
}

void RestTable::require_key_fields() const {
  for (const std::size_t missing : own_key) {
    if (origins[missing].field || origins[missing].parent_column) continue;
    std::vector<std::string> others;
    for (std::size_t column = 0; column < origins.size(); ++column) {
      if (origins[column].field) others.push_back(spec.columns[column].name);
    }
    std::ranges::sort(others);
    const std::string& name = spec.columns[missing].name;
    throw Error(fmt::format(
        "a record of {} has no value for its key {}; {}", spec.name, in_quotes(name),
        others.empty() ? "name a key that every record has" : suggestion(name, others)));
  }
}

std::vector<RestTable> rest_tables(const Layout& layout, const LayoutTables& shredded,
                                   const RestPolicy& policy) {
  std::vector<RestTable> tables;
  for (int node = 0; node < layout.size(); ++node) {
    if (!layout[node].is_table()) continue;
    RestTable table{.spec = {layout[node].entry.rows_table}};
    const RestTable* parent = nullptr;
    if (const int above = policy.parent_of(layout, node); above != kNoNode) {
      table.parent_table = shredded.groups[static_cast<std::size_t>(above)].tables[0];
      parent = &tables[*table.parent_table];
      table.spec.parents = {parent->spec.name};
    }
    add_key_columns(table, policy.key_of(layout, node), parent);
    add_field_columns(table, shredded.specs[tables.size()].columns);
    tables.push_back(std::move(table));
  }
  return tables;
}

std::optional<std::size_t> gap_in_key(const TableSpec& table, const RowBatch& row) {
  const auto gap =
      std::ranges::find_if(table.key, [&](std::size_t column) { return !cell_in(row, column); });
  return gap != table.key.end() ? std::optional(*gap) : std::nullopt;
}

std::optional<Cell> cell_in(const RowBatch& row, std::size_t column) {
  if (column >= row.width() || row.column(column).is_null(0)) return std::nullopt;
  return row.cell(0, column);
}

}  // namespace millrace
