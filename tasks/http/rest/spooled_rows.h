// A service's rows wait in a temporary file until all are fetched and their tables are known.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tasks/readers/input/spooled_delivery.h"
#include "tasks/readers/reader.h"

namespace millrace {

// Borrows the delivery, which is complete after flush().
class RowSpooler {
 public:
  explicit RowSpooler(SpooledDelivery& delivery) : delivery_(delivery) {}

  // `row` is a batch of one row.
  void add(std::size_t table, const RowBatch& row);
  void flush();

 private:
  SpooledDelivery& delivery_;
  std::string record_;  // some rows, each behind its table and its length
  std::string packed_;
};

// Reads such a delivery. A row gets NULL in the columns that its table has gained since it was
// added, and each table gets `_run_id` and `_loaded_at` at its end. No row has an id above
// `last_id`. A row that lacks a value in its key is a row error.
std::unique_ptr<RowSource> spooled_rows(std::vector<TableSpec> tables,
                                        std::set<std::size_t> delta_tables, std::int64_t run_id,
                                        std::int64_t last_id);

}  // namespace millrace
