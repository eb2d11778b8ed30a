#pragma once

#include <optional>
#include <string>

#include "tasks/readers/csv/csv_spelling.h"
#include "tasks/readers/table/finder_settings.h"

namespace millrace {

// Stands for no delimiter, quote or escape. UTF-8 text never has this byte.
inline constexpr char kNoMark = '\xFF';

// How text falls into rows of cells.
struct CsvSyntax {
  char delimiter = ',';
  char quote = '"';
  char escape = kNoMark;
};

// What a user has said about a feed's CSV files. The rest is found from each file.
struct CsvDialect {
  std::optional<char> delimiter;
  std::optional<char> quote;
  std::optional<char> escape;
  bool has_decimal_commas = false;
  FinderSettings table;
  CsvSpelling spelling;  // for files whose columns are not declared
};

// For a `quote` or an `escape`. Throws Error unless `text` is one punctuation mark, or "none".
char mark_from(const std::string& text);
// Throws Error if two of the dialect's marks are the same.
void check_marks(const CsvDialect& dialect);
// For messages: "';'", "tab" or "none".
std::string mark_name(char mark);

}  // namespace millrace
