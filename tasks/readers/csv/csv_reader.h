// Turns CSV documents, or the sheets of workbooks, into the rows of one table.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tasks/readers/csv/csv_settings.h"
#include "tasks/readers/csv/kept_columns.h"
#include "tasks/readers/reader.h"

namespace millrace {

// The columns that a delivery has besides the declared ones. Throws as a Reader does.
KeptColumns other_csv_columns(const CsvSettings& settings, Content& content);

// `columns` are the declared ones, then the others to keep. `remembered` is from
// remembered_lines(). The reader borrows its arguments.
std::unique_ptr<Reader> make_csv_reader(const CsvSettings& settings,
                                        const std::vector<ColumnSpec>& columns,
                                        const std::vector<HeaderLine>& remembered);

}  // namespace millrace
