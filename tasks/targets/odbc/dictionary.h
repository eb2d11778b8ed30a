// What the database says of its tables just now. Names are as they are stored.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tasks/targets/odbc/link.h"
#include "tasks/targets/sql/table_dialect.h"

namespace millrace::odbc {

struct Column : StoredColumn {
  static constexpr int kNoBound = -1;

  bool is_text() const { return family >= Family::text && family <= Family::ascii_text; }
  bool is_exact() const { return family >= Family::integer && family <= Family::decimal; }
  bool is_time() const { return family >= Family::date; }

  std::string sql_name;
  Family family = Family::other;
  int length = kNoBound;
  int scale = kNoBound;  // digits after the point, also of seconds
  bool follows_values = false;
};

struct Index {
  std::vector<std::string> columns;
  bool is_unique = true;
};

struct Table : StoredTable {
  std::string schema;
  std::string obstacle;                   // as TableDialect's
  std::map<std::string, Column> columns;  // by name in lower case
};

std::vector<std::string> table_names(Link& link, const std::string& schema);
bool has_table(Link& link, const std::string& schema, const std::string& table);
// These two are for a table that exists.
Table read_table(Link& link, const std::string& schema, const std::string& table);
std::map<std::string, Index> read_indexes(Link& link, const std::string& schema,
                                          const std::string& table);

}  // namespace millrace::odbc
