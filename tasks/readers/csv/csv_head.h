#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/csv/csv_dialect.h"

namespace millrace {

// Where the table in a CSV file starts, and what separates its values.
struct CsvHead {
  char delimiter = ',';
  std::size_t offset = 0;  // of the header, or without one of the first row
  std::int64_t line = 1;
  std::vector<std::string> titles;  // what stands above it
  std::size_t usual_cells = 0;  // if all of the first rows have the same number, and are several
};

// Decides from the start of a file's text. The header is the first row that has all of `wanted`;
// without those, the first that is no title. Throws Malformed where that would be a guess.
CsvHead find_csv_head(std::string_view sample, const CsvDialect& dialect,
                      std::span<const std::string> wanted);

// True for a number or a date in any spelling: digits, and no letters.
bool is_figure(std::string_view cell);
// True for a row of one value that is no figure, such as "End of report".
bool is_remark(std::span<const std::string_view> cells);

}  // namespace millrace
