#include "tasks/core/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "tasks/core/text.h"

namespace millrace {
namespace {

// In the order of Kind.
constexpr std::array<std::string_view, 8> kKindNames{"text",    "integer", "decimal",   "float",
                                                     "boolean", "date",    "timestamp", "xml"};

bool read_count(std::string_view text, int& count) {
  text = trim(text);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc() && end == text.end() && count >= 0 && count <= 1000;
}

}  // namespace

std::optional<ColumnType> ColumnType::parse(std::string_view text) {
  const std::size_t bracket = text.find('(');
  const auto* found = std::ranges::find(kKindNames, lower(trim(text.substr(0, bracket))));
  if (found == kKindNames.end()) return std::nullopt;
  ColumnType type{static_cast<Kind>(found - kKindNames.begin())};
  if (bracket == std::string_view::npos) return type;

  if (type.kind != Kind::decimal || !text.ends_with(')')) return std::nullopt;
  const auto bounds = split(text.substr(bracket + 1, text.size() - bracket - 2), ',');
  type.scale = 0;
  const bool valid = bounds.size() <= 2 && read_count(bounds[0], type.precision) &&
                     (bounds.size() == 1 || read_count(bounds[1], type.scale)) &&
                     type.precision >= std::max(1, type.scale);
  return valid ? std::optional(type) : std::nullopt;
}

std::string ColumnType::name() const {
  if (precision > 0) return fmt::format("decimal({},{})", precision, scale);
  return std::string(kKindNames.at(static_cast<std::size_t>(kind)));
}

double decimal_as_real(const Cell& cell) {
  static constexpr std::array<double, 23> kPowers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  // Both operands are exact, so the one division rounds correctly.
  return static_cast<double>(cell.integer) / kPowers.at(cell.scale);
}

std::string cell_text(const RowBatch& batch, const Cell& cell) {
  switch (cell.holds) {
    case Cell::Holds::integer:
      return std::to_string(cell.integer);
    case Cell::Holds::real:
      return fmt::format("{}", cell.real);
    case Cell::Holds::decimal:
      return fmt::format("{:.{}f}", decimal_as_real(cell), cell.scale);
    case Cell::Holds::text:
      return std::string(batch.text(cell));
    case Cell::Holds::null:
      break;
  }
  return "NULL";
}

}  // namespace millrace
