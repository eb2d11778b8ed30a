#pragma once

#include <string>

#include "tasks/settings/setting_types.h"

namespace millrace {

// SQL in a workflow. A substituted value never becomes syntax: inside quotes it is escaped, and
// elsewhere it becomes a literal. Only one that is written as ${sql:NAME} is pasted as it is.
struct SqlSetting {
  // These go by its words, outside strings and comments. A table may be in any case or in quotes.
  bool removes_rows() const;
  bool removes_rows_from(std::string_view table) const;
  bool names(std::string_view table) const;
  // True if it names the table, and writes rows somewhere.
  bool may_copy_from(std::string_view table) const;
  // False if it has no query and calls no procedure, as when it only inserts given values.
  bool may_read_rows() const;

  std::string text;  // for SQLite and PostgreSQL
  // For databases that quote otherwise: the SQL with kValueMark in the place of each of `values`.
  static constexpr char kValueMark = '\x01';
  std::string marked;
  std::vector<Substituted> values;
  std::vector<std::string> variables;  // whose values it has, so that it differs from run to run
};

template <>
struct SettingType<SqlSetting> : ScalarSetting<SqlSetting> {
  static constexpr std::string_view kLabel = "SQL";
  static void read(const SettingNode& node, SqlSetting& field, SettingsContext& context);
};

}  // namespace millrace
