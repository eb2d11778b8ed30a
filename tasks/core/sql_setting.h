#pragma once

#include <string>

#include "tasks/core/setting_types.h"

namespace millrace {

// SQL in a workflow. A substituted value never becomes syntax: inside quotes it is escaped, and
// elsewhere it becomes a literal.
struct SqlSetting {
  std::string text;
};

template <>
struct SettingType<SqlSetting> : ScalarSetting<SqlSetting> {
  static constexpr std::string_view kLabel = "SQL";
  static void read(const SettingNode& node, SqlSetting& field, SettingsContext& context);
};

}  // namespace millrace
