#pragma once

#include <map>
#include <optional>
#include <span>

#include "tasks/rows/effects.h"
#include "tasks/targets/row_writer.h"
#include "tasks/targets/sql/key_writer.h"

namespace millrace {

// What SqlRowWriter does for the tables that have no lineage: it keeps LineageLog up, and sees that
// their rows stay.
class TablesWithoutLineage {
 public:
  // Borrows its arguments, and gives the tables their `file_id_sql`.
  TablesWithoutLineage(SqlDialect& dialect, std::span<TargetTable> targets);

  void begin_file() { in_hand_.clear(); }
  // These two come around each batch of such a table. `target` indexes the targets.
  void before_write(std::size_t target);
  void after_write(std::size_t target, const RowBatch& rows, const FileTag& file,
                   const TableChanges& changes);
  // Throws Refused if a table has lost some of the file's rows.
  void check_rows_stayed(std::int64_t file_id);
  void end_file(std::int64_t file_id, Effects& effects);
  void note_emptied(std::size_t target);

 private:
  // Several targets may be one table.
  struct Table {
    const TargetTable* first = nullptr;
    std::string edition;  // as in Effects::without_lineage
    std::int64_t emptied_through = 0;
  };

  Table& table_of(std::size_t target);
  void check_balance(const TargetTable& table, std::int64_t expected, std::int64_t line);

  SqlDialect& dialect_;
  LineageLog log_;
  std::span<TargetTable> targets_;
  std::map<std::string, Table> tables_;           // by name in lower case
  std::map<std::size_t, KeyWriter> key_writers_;  // by target
  // The tables that the file has written, each with the row_balance() that it should have.
  std::map<std::string, std::optional<std::int64_t>> in_hand_;
};

}  // namespace millrace
