// The `tables:` of a reader, as a workflow spells them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/core/setting_types.h"
#include "tasks/core/value_parser.h"

namespace millrace {

// Text that is only understood together with other settings, and so keeps its place for errors.
struct PlacedText {
  std::string text;
  Position at;
};

template <>
struct SettingType<PlacedText> : ScalarSetting<PlacedText> {
  static constexpr std::string_view kLabel = "text";
  static void read(const SettingNode& node, PlacedText& field, SettingsContext& context) {
    field = {context.scalar(node), node.at};
  }
};

template <>
struct SettingType<ColumnType> : ScalarSetting<ColumnType> {
  static constexpr std::string_view kLabel = "type";
  static ColumnType parse(const std::string& text, const SettingsContext& context);
  static std::string show(const ColumnType& type) { return type.name(); }
};

struct ColumnSettings {
  static constexpr std::string_view kTitle = "column";
  static constexpr std::string_view kShortForm = "path";
  void declare(Settings& settings);

  PlacedText path;
  ValueParser parser;
};

struct TableSettings {
  static constexpr std::string_view kTitle = "table";
  void declare(Settings& settings);

  PlacedText rows;
  std::vector<Named<ColumnSettings>> columns;
  std::vector<PlacedText> key;
  std::optional<PlacedText> parent;
};

struct MappingSettings {
  std::vector<Named<TableSettings>> tables;
  std::vector<Named<std::string>> namespaces;
};

}  // namespace millrace
