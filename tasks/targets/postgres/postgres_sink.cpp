#include "tasks/targets/postgres/postgres_sink.h"

#include "tasks/targets/postgres/postgres_dialect.h"
#include "tasks/targets/sql/sql_row_writer.h"
#include "tasks/targets/sql/table_changes.h"

namespace millrace {
namespace {

class PostgresSink final : public Sink {
 public:
  PostgresSink(const DatabaseSetting& database, bool rehearses)
      : transaction_(database, rehearses) {}

  bool begin(const StopFlag& stop, Access access) override {
    return transaction_.begin(stop, access, fence);
  }
  void commit() override { transaction_.commit(); }
  void rollback() noexcept override { transaction_.rollback(); }
  void savepoint(Guard guard) override { transaction_.savepoint(guard); }
  void release_savepoint() override { transaction_.release_savepoint(); }
  void rollback_to_savepoint() override { transaction_.rollback_to_savepoint(); }

  void change_tables(const std::vector<TableSpec>& tables) override {
    for (const TableSpec& table : tables)
      ensure_table(dialect_, table, existing_table(existing_tables, table.name));
  }

  std::unique_ptr<RowWriter> open_writer(std::vector<TableSpec> tables) override {
    return std::make_unique<SqlRowWriter>(dialect_, std::move(tables), existing_tables);
  }

  UserSql& sql() override { return dialect_; }
  Ledger& ledger() override { return ledger_; }
  Catalogue& catalogue() override { return catalogue_; }

 private:
  postgres::Transaction transaction_;
  postgres::PostgresDialect dialect_{transaction_};
  Ledger ledger_{dialect_};
  Catalogue catalogue_{dialect_};
};

}  // namespace

std::unique_ptr<Sink> open_postgres_sink(const DatabaseSetting& database, bool rehearses) {
  return std::make_unique<PostgresSink>(database, rehearses);
}

}  // namespace millrace
