#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tasks/targets/sink.h"
#include "tasks/targets/sqlite/sqlite_dialect.h"
#include "tasks/targets/sqlite/write_turn.h"

namespace millrace::sqlite {

// A sink whose transactions, ledger, catalogue and table definitions are a SQLite database's. All
// that is left to add is open_writer() and sql().
//
// The SQLite sink writes its rows into those tables. A sink that keeps them elsewhere leaves the
// tables empty, and extends the commit, the rollback and the savepoints to its rows.
class SqliteBackedSink : public Sink {
 public:
  // Opens the file, and creates it if it is absent. Borrows `stop`.
  SqliteBackedSink(const std::string& path, const StopFlag& stop);
  // For a database that stands in for the one at `path`.
  SqliteBackedSink(std::unique_ptr<Database> database, const std::string& path);

  bool begin(const StopFlag& stop, Access access) override;
  void commit() override;
  void rollback() noexcept override;
  void savepoint(Guard guard) override;
  void release_savepoint() override;
  void rollback_to_savepoint() override;
  void change_tables(const std::vector<TableSpec>& tables) override;
  Ledger& ledger() override { return ledger_; }
  Catalogue& catalogue() override { return catalogue_; }

 protected:
  SqlDialect& dialect() { return dialect_; }

 private:
  std::optional<WriteTurn> turn_;
  std::unique_ptr<Database> database_;
  SqliteDialect dialect_;
  Ledger ledger_{dialect_};
  Catalogue catalogue_{dialect_};
  std::optional<std::int64_t> data_version_;
};

}  // namespace millrace::sqlite
