#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/core/row_counts.h"
#include "tasks/targets/postgres/row_ids.h"
#include "tasks/targets/postgres/values.h"
#include "tasks/targets/upsert.h"

namespace millrace::postgres {

// Writes the rows of one table, which it creates or extends. With a key, each is written as its
// action says: the batch is played through here, and only what is left of it goes to the server.
class TableWriter {
 public:
  // Borrows `spec`. Tables with a lower `rank` get their rows first.
  TableWriter(Transaction& transaction, RowIds& ids, const TableSpec& spec, std::size_t rank);

  // Returns the rows that took another's place or removed it. Throws Refused.
  std::vector<Upserted> write(const RowBatch& rows, const FileTag& file, Overwrites& overwrites);

  const Table& table() const { return table_; }

 private:
  // What a batch has made of one key so far.
  struct Keyed {
    std::optional<StoredRow> row;
    bool was_stored = false;
    bool was_removed = false;
    bool stays = false;      // as a later file left it
    std::size_t latest = 0;  // the row of the batch that has the key last
  };

  void describe();
  void follow_values(const RowBatch& rows);
  void insert(const RowBatch& rows, std::size_t row, std::int64_t id, const FileTag& file,
              Transaction::Copy& copy);
  std::vector<Upserted> upsert(const RowBatch& rows, const FileTag& file, Overwrites& overwrites);
  std::vector<std::size_t> look_up(const RowBatch& rows, std::vector<Keyed>& keys);
  void remove(const RowBatch& rows, const std::vector<Keyed>& keys);
  void update(const RowBatch& rows, const std::vector<Keyed>& keys, const FileTag& file);

  // A parameter for each of the columns, with its values in those rows.
  Parameters arrays(const RowBatch& rows, const std::vector<std::size_t>& chosen,
                    const std::vector<std::size_t>& columns);
  std::string value_of(std::size_t column) const;
  std::string key_condition() const;

  Transaction& transaction_;
  RowIds& ids_;
  const TableSpec& spec_;
  std::size_t rank_;
  Table table_;
  std::vector<const Column*> columns_;  // as in the spec
  std::vector<Speller> spellers_;
  std::string copy_sql_;
  bool has_widened_ = false;
};

}  // namespace millrace::postgres
