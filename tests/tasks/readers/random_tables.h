// Seeded random tables, written as banks, spreadsheets and scripts write them.
#pragma once

#include <string>
#include <vector>

#include "tasks/readers/csv/csv_dialect.h"
#include "tests/tasks/readers/random_documents.h"

namespace millrace::testing {

using TableCells = std::vector<std::vector<std::string>>;

struct WrittenTable {
  std::string text;
  std::vector<std::string> headers;  // empty if it has none
  TableCells rows;
  CsvDialect settings;  // the true value of each
};

WrittenTable random_table(Dice& dice);

}  // namespace millrace::testing
