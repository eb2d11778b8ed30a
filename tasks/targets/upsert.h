// The rules for writing a row into a table with a key, which are the same in every database.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tasks/rows/row_batch.h"
#include "tasks/rows/row_counts.h"

namespace millrace {

// What all rows of one write share.
struct FileTag {
  std::int64_t file_id = 0;
  std::int64_t id_base = 0;  // added to the ids that rows have within their file
  std::string_view name;
  std::int64_t yields_after = 0;  // as in FilePlace
};

// Our columns of a row. 0 is NULL.
struct StoredRow {
  std::int64_t id = 0;
  std::int64_t file_id = 0;
  std::int64_t parent_id = 0;
  std::int64_t position = 0;
};

// An upserted row keeps its `_id`, but the file's children point to the id that it would have
// had. They may arrive before or after it, so they are put right once the file has ended.
struct Upserted {
  std::int64_t offered_id = 0;
  std::int64_t kept_id = 0;
  bool removed = false;
};

// Throws Refused if the row cannot be written as its action says, given the row that has its key.
void check_upsert(const TableSpec& table, const RowBatch& rows, std::size_t row,
                  const StoredRow& offered, const std::optional<StoredRow>& stored);

// True, and counted, if a later file has written the key, so that the row must be left out.
bool yields(const TableSpec& table, const FileTag& file, const std::optional<StoredRow>& stored,
            Overwrites& overwrites);

void count_overwrite(const TableSpec& table, const StoredRow& offered, const StoredRow& stored,
                     Overwrites& overwrites);
// For a row whose action is to delete. Neither it nor the one that has its key stays.
void count_deletion(const TableSpec& table, const FileTag& file,
                    const std::optional<StoredRow>& stored, Overwrites& overwrites);

}  // namespace millrace
