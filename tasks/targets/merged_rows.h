// Rows whose values come from several files.
//
// Two sessions may upsert one table, each with columns of its own. A row then carries only the id
// of the load that wrote it last, although earlier loads still have values in it. So such a load
// can neither be taken out nor be put into the middle of the order. The ledger's marks remember
// each session's columns, and in which tables rows have been merged.
//
// Every call needs the sink's transaction to be open.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "tasks/rows/table_spec.h"
#include "tasks/targets/ledger.h"

namespace millrace {

// What one session's upserts do to the values that other sessions have written.
class RowMerging {
 public:
  struct Writer {
    const std::string& workflow;
    const std::string& session;
    // Any other session of this workflow that has written a table has been renamed or removed.
    const std::set<std::string>& present_tasks;
  };

  // Borrows the ledger, and notes there which columns of these tables the writer sets.
  RowMerging(Ledger& ledger, const Writer& writer, std::span<const TableSpec> tables);

  // Call it when a load has written its rows. Throws Refused if one of them gave way to a later
  // load that may not have set the same columns.
  void note(std::int64_t file_id, const Overwrites& overwrites);

 private:
  Ledger& ledger_;
  // Tables in which another session sets other columns, and those of them in which it sets some
  // that this one does not. In lower case.
  std::set<std::string> unlike_;
  std::set<std::string> partly_written_;
};

// Throws Refused if the load may have values in a row of this table together with another load.
void require_own_rows(Ledger& ledger, const Load& load, const std::string& table);

// Call it when a table has been renamed.
void rename_merged_rows(Ledger& ledger, const std::string& from, const std::string& to);
// Call it when the table has been emptied.
void forget_merged_rows(Ledger& ledger, const std::string& table);

}  // namespace millrace
