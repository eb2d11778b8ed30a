#include "tasks/targets/odbc/dictionary.h"

#include <algorithm>
#include <limits>

#include "tasks/system/text.h"
#include "tasks/targets/sql/server_tables.h"
#include "tasks/targets/sql/word_list.h"

namespace millrace::odbc {
namespace {

Family family_of(std::string_view type, const Product& product) {
  for (const auto& [family, types] : product.families) {
    if (is_one_of(type, types)) return family;
  }
  return Family::other;
}

// What a column refuses, or what depends on the single value, shows when that is written.
bool keeps_values(const Column& column, const ColumnType& type) {
  const Family has = column.family;
  if (column.is_text()) return true;
  switch (type.kind) {
    case Kind::integer:
      return column.is_exact();
    case Kind::decimal:
      return column.is_exact() ||
             (has == Family::real && type.precision > 0 && type.precision <= kExactDigits);
    case Kind::real:
      return has == Family::real || has == Family::decimal;
    case Kind::boolean:
      return has == Family::boolean || column.is_exact();
    case Kind::date:
      return column.is_time();
    case Kind::timestamp:
      return column.is_time() && has != Family::date;
    case Kind::any:
      return has != Family::other;
    default:
      return has == Family::checked_text;
  }
}

Column column_from(const SqlRow& row, const Link& link) {
  Column column;
  column.name = row.text(0);
  column.sql_name = link.quote(column.name);
  column.family = family_of(row.spelling(1), link.product());
  column.declared = row.text(2);
  column.length =
      static_cast<int>(std::min<std::int64_t>(row.integer(3), std::numeric_limits<int>::max()));
  column.scale = static_cast<int>(row.integer(4));
  if (column.family == Family::integer || column.family == Family::flag) column.scale = 0;
  column.needs_value = row.truth(5);
  column.generated = row.truth(6);
  column.follows_values = row.spelling(7) == kFollowsValues;
  column.collation = row.text(8);
  column.keeps_values = [column](const ColumnType& type) { return keeps_values(column, type); };
  return column;
}

}  // namespace

std::vector<std::string> table_names(Link& link, const std::string& schema) {
  return link.texts(link.product().dictionary.tables, {schema});
}

bool has_table(Link& link, const std::string& schema, const std::string& table) {
  return std::ranges::count(table_names(link, schema), table) > 0;
}

Table read_table(Link& link, const std::string& schema, const std::string& table) {
  const Dictionary& dictionary = link.product().dictionary;
  Table found;
  found.name = found.stored_name = table;
  found.sql_name = link.qualified(schema, table);
  found.schema = schema;
  found.is_with_ledger = schema == link.ledger_schema();
  link.read(link.translate(dictionary.table, {schema, table}), [&](const SqlRow& row) {
    found.obstacle = row.text(0);
    found.has_triggers = row.truth(1);
    found.has_rules = row.truth(2);
    found.has_row_security = row.truth(3);
    found.is_readable = row.truth(4);
    return SqlConnection::Reading::stop;
  });
  link.read(link.translate(dictionary.columns, {schema, table}), [&](const SqlRow& row) {
    found.columns[lower(row.spelling(0))] = column_from(row, link);
    return SqlConnection::Reading::go_on;
  });
  return found;
}

std::map<std::string, Index> read_indexes(Link& link, const std::string& schema,
                                          const std::string& table) {
  std::map<std::string, Index> indexes;
  link.read(link.translate(link.product().dictionary.indexes, {schema, table}),
            [&](const SqlRow& row) {
              Index& index = indexes[row.text(0)];
              index.columns.push_back(row.text(1));
              index.is_unique &= row.truth(2);
              return SqlConnection::Reading::go_on;
            });
  return indexes;
}

}  // namespace millrace::odbc
