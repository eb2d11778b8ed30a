#pragma once

#include "tasks/readers/csv/csv_document.h"
#include "tasks/readers/events.h"

namespace millrace {

// Tells a table as JSON would be told: a list of records. `head` lacks only what `csv` knows.
// `rows` may be null.
void report_csv(CsvDocument& csv, TableHead head, DocumentEvents& events, RowBuffer* rows);

}  // namespace millrace
