#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "tasks/rows/effects.h"
#include "tasks/rows/row_batch.h"
#include "tasks/system/error.h"
#include "tasks/targets/ledger.h"

namespace millrace {

// The database would not take a file's rows, for a reason that lies in them. Some may have been
// written, so undo the file or roll back.
class Refused : public BadData {
 public:
  using BadData::BadData;
};

// Where a file stands in the order of loads.
struct FilePlace {
  std::int64_t file_id = 0;
  // Keyed rows that other files with a higher id have written stay as they are.
  std::int64_t yields_after = std::numeric_limits<std::int64_t>::max();
};

// What one file's rows came to.
struct Written {
  void add(const Written& more) {
    rows.add(more.rows);
    overwrites.add(more.overwrites);
    effects.add(more.effects);
  }

  RowCounts rows;
  Overwrites overwrites;
  Effects effects;
  std::map<std::size_t, std::int64_t> unmatched;  // by prepared table, as in TableChanges
};

// Whether a load's rows also go from the tables that are marked as outliving files.
enum class Removal { whole, but_for_lasting_tables };

// Writes one set of tables. Valid until the sink's tables are changed or a change is undone.
class RowWriter {
 public:
  virtual ~RowWriter() = default;
  virtual void begin_file(const FilePlace& file, const std::string& tag) = 0;
  // `table` indexes the prepared tables, and `tag` is the rows' `_file`. A child row may come
  // before or after its parent. Throws Refused.
  virtual void write(std::size_t table, const RowBatch& rows, const std::string& tag) = 0;
  // Replaces the children of the rows that were upserted.
  virtual Written end_file() = 0;
  // Removes an earlier load's rows, from the prepared tables and any others that it wrote.
  // Returns how many they were. Throws Refused if some would stay. Rows without lineage are only
  // released, and LineageLog::sweep() must follow before the commit.
  virtual RowCounts remove(const Load& load, Removal removal) = 0;
  // Likewise for all rows of a table, or all but one load's, which needs lineage.
  virtual std::int64_t remove_all(std::size_t table, std::optional<std::int64_t> kept_file_id) = 0;
};

}  // namespace millrace
