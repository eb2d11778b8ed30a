#pragma once

#include <map>
#include <set>

#include "tasks/http/rest/cursor.h"
#include "tasks/http/rest/record_reader.h"
#include "tasks/http/rest/spooled_rows.h"
#include "tasks/interface/task.h"
#include "tasks/targets/sink.h"

namespace millrace {

// What one walk over a service's endpoints starts from, and what it comes to.
struct Extraction {
  // Needs the transaction. Borrows the settings.
  Extraction(const RestSettings& rest, Sink& sink, bool types_apart);

  // Adds every row to `delivery`. It needs no transaction. Throws Error or Stopped.
  void run(const TaskContext& context, SpooledDelivery& delivery);
  // After run(): what reads that delivery. Its table i is that of endpoint i, and lists follow.
  std::unique_ptr<RowSource> row_source(std::int64_t run_id) const;
  // The top table that this one lies below, or is.
  std::size_t root_of(std::size_t table) const;
  // Stores which tables get the rows of `table`, by their names in lower case. Throws Error if one
  // is new and this walk has not brought it every row. Call it in the rows' transaction.
  void note_targets(Ledger& ledger, std::size_t table, const std::set<std::string>& targets) const;
  // Stores the layout and the cursors of `after`. Call it in the rows' transaction.
  void save(Ledger& ledger) const;

  const RestSettings& settings;
  bool keeps_types_apart;  // one column of the database can hold both the number 1 and the text "1"
  RecordReader records;
  std::int64_t last_id = 0;  // of its rows
  // By top table:
  std::map<std::string, SavedCursor> before;
  std::map<std::string, SavedCursor> after;
  std::set<std::size_t> read_whole;  // so that rows which it did not give are gone
};

}  // namespace millrace
