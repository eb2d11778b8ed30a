#include "tasks/readers/mapping/mapping_settings.h"

#include <fmt/core.h>

namespace millrace {

ColumnType SettingType<ColumnType>::parse(const std::string& text,
                                          const SettingsContext& /*context*/) {
  if (const auto type = ColumnType::parse(text)) return *type;
  if (lower(text).starts_with("decimal(")) {
    throw Error(
        fmt::format("{} is not decimal(p,s) with s at most p; inside {{ }}, put the type in "
                    "quotes because of its comma",
                    in_quotes(text)));
  }
  throw Error(fmt::format("{} is not a type; {}", in_quotes(text),
                          suggestion(text, {"text", "integer", "decimal", "float", "boolean",
                                            "date", "timestamp", "xml"})));
}

void ColumnSettings::declare(Settings& settings) {
  std::optional<std::string> format;
  std::string mark = ".";
  settings.required("path", path, "Where the value is, starting from the row's element.");
  settings.optional("type", parser.type,
                    "One of text, integer, decimal(p,s), float, boolean, date, timestamp, xml.");
  settings.optional("format", format,
                    "How a date or timestamp is written, such as DD.MM.YYYY. Default: ISO 8601.");
  settings.optional("decimal_mark", mark, "The point or comma in a decimal or float.");
  settings.optional(
      "leading_zeros", parser.leading_zeros,
      "With `false`, a number such as 007 is an error, since its zeros would be lost.");
  if (!settings.read_cleanly()) return;

  const Kind kind = parser.type.kind;
  if (format && kind != Kind::date && kind != Kind::timestamp) {
    settings.reject("format", "only a column of type date or timestamp has a format");
  } else if (format) {
    settings.attempt("format", [&] { parser.format.emplace(*format); });
  }
  if (!parser.leading_zeros && kind != Kind::integer && kind != Kind::decimal &&
      kind != Kind::real) {
    settings.reject("leading_zeros", "only a number can lose its leading zeros");
  }
  if (mark != "." && mark != ",") {
    settings.reject("decimal_mark", R"(the decimal mark is "." or ",")");
  } else if (mark == "," && kind != Kind::decimal && kind != Kind::real) {
    settings.reject("decimal_mark", "only a column of type decimal or float has a decimal mark");
  } else {
    parser.decimal_mark = mark[0];
  }
}

void TableSettings::declare(Settings& settings) {
  settings.required("rows", rows, "The path of the elements that each become a row.");
  settings.required("columns", columns, "Each column's path, or its settings.");
  settings.optional("key", key, "Columns that identify a row. With a key, rows are upserted.");
  settings.optional("parent", parent,
                    "The table that `_parent_id` points into, or `none`. Default: the nearest "
                    "table whose rows enclose these.");
}

}  // namespace millrace
