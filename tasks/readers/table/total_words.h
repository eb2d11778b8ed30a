// The words for "total". They are only ever a reason to ask about a row.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace millrace {

enum class TotalLabel : std::uint8_t {
  none,
  partly,  // "East Total" and "Total Income", but also "Total Wine" and "Dim Sum"
  wholly,  // "Total", "Grand total:", "Summe EUR"
};

TotalLabel total_label_of(std::string_view cell);

// The start of a cell as an index, whatever its letter case. The cell has three bytes or more.
constexpr std::size_t start_index(std::string_view cell) {
  return (cell[0] & 0x1FU) << 5U | (cell[2] & 0x1FU);
}
extern const std::array<bool, 1024> kMayStartTotalLabel;

// Quick enough for every cell of a large file.
inline bool is_wholly_total_label(std::string_view cell) {
  return cell.size() > 2 && kMayStartTotalLabel[start_index(cell)] &&
         total_label_of(cell) == TotalLabel::wholly;
}

}  // namespace millrace
