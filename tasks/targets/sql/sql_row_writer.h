#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tasks/targets/existing_table.h"
#include "tasks/targets/row_writer.h"
#include "tasks/targets/sql/child_tables.h"
#include "tasks/targets/sql/dialect.h"
#include "tasks/targets/upsert.h"

namespace millrace {

// Counts a file's rows, checks that they stayed, replaces children and removes loads. A database
// derives from it, and adds its way of writing rows in bulk.
class SqlRowWriter : public RowWriter {
 public:
  void begin_file(const FilePlace& file, const std::string& tag) final;
  void write(std::size_t table, const RowBatch& rows, const std::string& tag) final;
  Written end_file() final;
  RowCounts remove(const Load& load, Removal removal) final;
  std::int64_t remove_all(std::size_t table, std::optional<std::int64_t> kept_file_id) final;

 protected:
  struct IdRange {
    std::int64_t first;
    std::int64_t last;
  };

  // Borrows the dialect. The tables must exist.
  SqlRowWriter(SqlDialect& dialect, std::vector<TableSpec> specs, ExistingTables existing);

  const std::vector<TableSpec>& specs() const { return specs_; }
  const ChildTables& children() const { return children_; }
  const ExistingTable& settings_of(const std::string& table) const;
  // True if end_file() counts the table's rows by `_id`.
  bool is_read_back(std::size_t table) const;

 private:
  // The FileTag::id_base of a file that begins now.
  virtual std::int64_t last_row_number() = 0;
  // Returns by how many the rows with ids of this file have grown. Each Upserted of a table that
  // has children goes into the scratch table that ChildTables describes. Throws Refused.
  virtual std::int64_t write_rows(std::size_t table, const RowBatch& rows, const FileTag& file,
                                  Overwrites& overwrites) = 0;
  // The ids of the file's new rows, of which it has some, all lie within these.
  virtual IdRange row_ids(const FileTag& file) = 0;
  // True if write_rows() has put anything into that scratch table for this file. Asked once.
  virtual bool has_upserted_parents() = 0;
  // Checks now what would otherwise fail the commit, where no single file could be blamed.
  virtual void check_deferred_constraints() {}
  virtual bool has_deferred_constraints() const { return false; }

  // True if it routes its rows elsewhere, or lets this account see none.
  bool hides_rows(const StoredTable& table) const;
  void check_rows_stayed();
  std::int64_t count_new_rows(std::size_t table);
  void remove_from(const StoredTable& table, const Load& load, RowCounts& removed);

  SqlDialect& dialect_;
  std::vector<TableSpec> specs_;
  ExistingTables existing_;
  std::vector<StoredTable> tables_;  // as in `specs_`
  ChildTables children_;
  bool has_triggers_or_rules_;    // on any of the tables
  std::vector<bool> hides_rows_;  // by table
  FileTag file_;
  Written written_;
  // By table: the file's rows, and those of them that got a new id and were not removed again.
  std::vector<std::int64_t> counts_;
  std::vector<std::int64_t> added_;
};

}  // namespace millrace
