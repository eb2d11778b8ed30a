#include "tasks/rows/table_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tasks/system/parsing.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// In the order of Kind.
constexpr std::array<std::string_view, 9> kKindNames{
    "text", "integer", "decimal", "float", "boolean", "date", "timestamp", "xml", "any"};

bool read_count(std::string_view text, int& count, int most = 1000) {
  count = parse_number<int>(trim(text)).value_or(-1);
  return count >= 0 && count <= most;
}

}  // namespace

std::optional<ColumnType> ColumnType::parse(std::string_view text) {
  const std::size_t bracket = text.find('(');
  const auto* found = std::ranges::find(kKindNames, lower(trim(text.substr(0, bracket))));
  if (found == kKindNames.end() || *found == "any") return std::nullopt;
  ColumnType type{static_cast<Kind>(found - kKindNames.begin())};
  if (bracket == std::string_view::npos) return type;

  if (!text.ends_with(')')) return std::nullopt;
  const auto bounds = split(text.substr(bracket + 1, text.size() - bracket - 2), ',');
  if (type.kind == Kind::text && bounds.size() == 1 &&
      read_count(bounds[0], type.precision, 1 << 28) && type.precision > 0) {
    return type;
  }
  if (type.kind != Kind::decimal) return std::nullopt;
  type.scale = 0;
  const bool valid = bounds.size() <= 2 && read_count(bounds[0], type.precision) &&
                     (bounds.size() == 1 || read_count(bounds[1], type.scale)) &&
                     type.precision >= std::max(1, type.scale);
  return valid ? std::optional(type) : std::nullopt;
}

std::string ColumnType::name() const {
  if (precision > 0 && kind == Kind::text) return fmt::format("text({})", precision);
  if (precision > 0) return fmt::format("decimal({},{})", precision, scale);
  return std::string(kKindNames.at(static_cast<std::size_t>(kind)));
}

bool ColumnType::includes(const ColumnType& other) const {
  constexpr ColumnType kAllIntegers{Kind::decimal, 19, 0};
  if (kind == Kind::decimal && other.kind == Kind::integer) return includes(kAllIntegers);
  if (kind != other.kind) return false;
  if (precision == 0 || other.precision == 0) return precision == 0;
  return scale >= other.scale && precision - scale >= other.precision - other.scale;
}

// Nothing tells which of two spellings a stored value has.
void ColumnSpec::merge_past(const ColumnSpec& other) {
  if (was.empty()) was = other.was;
  if (spelling != other.spelling) spelling = nullptr;
  has_implied_decimals |= other.has_implied_decimals;
}

void TableSpec::merge(const TableSpec& other,
                      ColumnType (*widen)(const ColumnType&, const ColumnType&)) {
  std::vector<std::size_t> places;
  for (const ColumnSpec& column : other.columns) {
    auto known = std::ranges::find_if(columns, [&](const ColumnSpec& each) {
      return equal_ignoring_case(each.name, column.name);
    });
    if (known == columns.end()) known = columns.insert(known, column);
    known->type = widen(known->type, column.type);
    known->merge_past(column);
    places.push_back(static_cast<std::size_t>(known - columns.begin()));
  }
  if (was.empty()) was = other.was;
  if (!key.empty()) return;
  for (const std::size_t column : other.key) key.push_back(places[column]);
}

std::vector<ColumnSpec> TableSpec::written_columns() const {
  if (!has_lineage) return columns;
  const ColumnType integer{Kind::integer};
  std::vector<ColumnSpec> all{{"_id", integer}};
  all.insert(all.end(), columns.begin(), columns.end());
  if (!parents.empty()) all.insert(all.end(), {{"_parent_id", integer}, {"_position", integer}});
  all.insert(all.end(), {{"_file", {}}, {"_file_id", integer}});
  return all;
}

}  // namespace millrace
