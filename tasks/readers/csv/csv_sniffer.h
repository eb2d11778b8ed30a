#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tasks/readers/csv/csv_dialect.h"
#include "tasks/readers/table/table_body.h"
#include "tasks/readers/table/table_finder.h"

namespace millrace {

// How a CSV file is to be read, as its first rows show.
struct CsvOpening {
  CsvSyntax syntax;
  TableStart table;
  KeptRow top;             // the header or the first row; it has no cells if the file has no rows
  std::size_t offset = 0;  // of that row in the text
  std::vector<PassedOver> above;
};

// Reads the start of a file's text in each syntax that `dialect` leaves open, and takes the one in
// which most rows form a table. `is_whole` says that no more text follows. Throws Malformed where
// the choice would be a guess.
CsvOpening sniff_csv(std::string_view sample, bool is_whole, const CsvDialect& dialect,
                     const KnownHeaders& known);

// True if the cell, read without quoting, looks like a quoted value.
bool is_in_quotes(std::string_view cell);

}  // namespace millrace
