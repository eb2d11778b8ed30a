// A sink that writes JSON Lines. It is the fake that the driver and the operators are tested
// against, and the example of docs/architecture.md. Its ledger is a SQLite file beside the lines.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tasks/targets/sql/sql_sink.h"

namespace millrace::testing {

// Each commit rewrites FOLDER/rows.jsonl. Keys are ignored, and a crash between the ledger's commit
// and that write is not provided for, so this is no sink for real data.
class JsonLinesSink final : public SqlSink {
 public:
  JsonLinesSink(const std::string& folder, const StopFlag& stop);

  bool begin(const StopFlag& stop, Access access) override;
  void commit() override;
  void rollback() noexcept override;
  void savepoint(Guard guard) override;
  void release_savepoint() override;
  void rollback_to_savepoint() override;
  std::unique_ptr<RowWriter> open_writer(std::vector<TableSpec> tables) override;
  UserSql& sql() override;

  // A test may throw from this, as a database would. It gets each line before that is taken.
  std::function<void(const std::string& line)> before_line;
  std::vector<std::string> calls;  // those that begin and end transactions and savepoints

 private:
  class Writer;
  struct Line {
    std::string table;
    std::int64_t file_id;
    std::string json;
  };

  std::string path_;
  std::vector<Line> lines_;
  std::vector<std::vector<Line>> saved_{{}};  // as of the last commit, and of each savepoint
};

}  // namespace millrace::testing
