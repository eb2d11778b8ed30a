#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace millrace {

// What a user has said about a feed's CSV files. The rest is found from each file.
struct CsvDialect {
  std::optional<char> delimiter;
  bool has_header = true;
  std::int64_t skipped_lines = -1;  // above the header or the first row; -1: not said
  bool pads_short_rows = false;
  bool takes_total_row = false;
  bool has_decimal_commas = false;
};

// For messages.
inline std::string delimiter_name(char delimiter) {
  return delimiter == '\t' ? "tab" : std::string("'") + delimiter + "'";
}

}  // namespace millrace
