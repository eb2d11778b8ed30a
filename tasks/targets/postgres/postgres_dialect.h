#pragma once

#include <deque>

#include "tasks/targets/postgres/row_ids.h"
#include "tasks/targets/postgres/table_schema.h"
#include "tasks/targets/postgres/transaction.h"
#include "tasks/targets/sql/dialect.h"

namespace millrace::postgres {

// A file with a new name costs no round trip of its own: names are looked up together, ids are
// drawn ahead, and the ledger's rows travel in one COPY beside the files' rows.
class PostgresDialect final : public SqlDialect {
 public:
  // If it `rehearses`, it writes to temporary copies of the tables, ledger and catalogue, which
  // have none of the rows.
  PostgresDialect(const DatabaseSetting& database, bool rehearses);

  std::int64_t run(std::string_view sql, SqlValues values) override;
  void read(std::string_view sql, SqlValues values, const RowVisitor& visit) override;
  void append(std::string_view into, SqlValues values) override;
  // These two are in user_sql.cpp.
  std::optional<std::string> execute(const std::string& sql, const StopFlag& stop) override;
  std::set<std::string> query(const std::string& sql, const StopFlag& stop,
                              const Receiver& receiver) override;

  Transactions& transactions() override { return transaction_; }
  TableDialect& tables() override { return tables_; }
  void be_alone() override { transaction_.be_alone(); }
  void begin_change() override { transaction_.begin_change(); }
  std::int64_t next_file_id(std::int64_t above, std::int64_t expected) override;
  std::string reserve_row_ids(std::int64_t count) override;
  std::int64_t last_row_number() override { return row_ids_.last(); }
  std::int64_t row_id(std::int64_t number) override {
    row_ids_.use_up_to(number);
    return row_ids_.id_of(number);
  }
  std::vector<std::unique_ptr<BulkWriter>> open_writers(
      std::span<const TargetTable> tables) override;
  const LedgerHeader& header() override { return transaction_.header(); }
  void skip_file_ids_to(std::int64_t id) override;
  std::int64_t find_source(const Source& source) override;
  std::int64_t store_source(std::int64_t id, const Source& source) override;
  std::vector<std::string> source_paths(std::int64_t source_id) override;
  std::optional<std::vector<std::string>> loaded_names(
      const std::vector<std::string>& names) override;
  void insert_load(const Load& load, std::int64_t after_id) override;
  void with_scans(const std::function<void()>& action) override;

 private:
  Transaction transaction_;
  RowIds row_ids_{transaction_};
  PostgresTables tables_{transaction_};
  std::deque<std::int64_t> file_ids_;  // drawn, and not yet used
  std::int64_t file_ids_drawn_ = 0;
  std::int64_t file_ids_drawn_in_ = 0;  // the number of a transaction
};

}  // namespace millrace::postgres
