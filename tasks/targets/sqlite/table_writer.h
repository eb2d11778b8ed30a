#pragma once

#include <optional>
#include <string>

#include "tasks/core/row_counts.h"
#include "tasks/core/rows.h"
#include "tasks/targets/sqlite/database.h"
#include "tasks/targets/upsert.h"

namespace millrace::sqlite {

// Writes the rows of one table, which must exist. With a key, each is written as its action says.
class TableWriter {
 public:
  // `has_children`: upserts are noted in temp._millrace_upserted, for their children's sake.
  TableWriter(Database& database, const TableSpec& table, bool has_children);

  // Throws Refused.
  void write(const RowBatch& rows, const FileTag& file, Overwrites& overwrites);

 private:
  void insert(const RowBatch& rows, std::size_t first, std::size_t count, const FileTag& file);
  void upsert(const RowBatch& rows, std::size_t row, const FileTag& file, Overwrites& overwrites);
  Statement& insert_statement();
  [[noreturn]] void refuse(const RowBatch& rows, std::size_t row, const std::string& reason) const;
  int bind_row(Statement& statement, int parameter, const RowBatch& rows, std::size_t row,
               const FileTag& file) const;
  void bind_key(Statement& statement, int parameter, const RowBatch& rows, std::size_t row) const;
  void remove(const RowBatch& rows, std::size_t row);
  void note_for_children(std::int64_t offered_id, std::int64_t kept_id, bool removed);

  std::vector<std::string> row_columns() const;
  std::string key_condition() const;

  Database& database_;
  const TableSpec& table_;
  bool has_children_;
  bool has_triggers_;
  std::optional<Statement> highest_id_;  // only where SQLite may number rows itself
  std::optional<Statement> insert_;
  std::optional<Statement> find_;
  std::optional<Statement> update_;
};

}  // namespace millrace::sqlite
