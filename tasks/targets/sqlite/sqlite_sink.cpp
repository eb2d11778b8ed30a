#include "tasks/targets/sqlite/sqlite_sink.h"

#include <fmt/core.h>

#include <utility>

#include "tasks/system/disk.h"
#include "tasks/targets/sql/sql_row_writer.h"
#include "tasks/targets/sqlite/sqlite_backed_sink.h"

namespace millrace {
namespace {

using sqlite::Database;

class SqliteSink final : public sqlite::SqliteBackedSink {
 public:
  using SqliteBackedSink::SqliteBackedSink;

  std::unique_ptr<RowWriter> open_writer(std::vector<TableSpec> tables) override {
    return std::make_unique<SqlRowWriter>(dialect(), std::move(tables), existing_tables);
  }

  UserSql& sql() override { return dialect(); }
};

void copy_layout_and_ledger(Database& scratch, const std::string& path) {
  scratch.run("ATTACH ? AS real", path);
  for (const std::string& sql :
       scratch.texts("SELECT sql FROM real.sqlite_schema WHERE type <> 'trigger' AND sql NOT LIKE "
                     "'CREATE VIRTUAL%' AND name NOT GLOB 'sqlite_*' ORDER BY type <> 'table'")) {
    scratch.execute(sql);
  }
  for (const std::string& name : scratch.texts("SELECT name FROM real.sqlite_schema WHERE type = "
                                               "'table' AND name GLOB '_millrace_*'")) {
    scratch.execute(
        fmt::format("INSERT INTO main.{0} SELECT * FROM real.{0}", sqlite::identifier(name)));
  }
  scratch.execute("DETACH real");
}

}  // namespace

std::unique_ptr<Sink> open_sqlite_sink(const std::string& path, const StopFlag& stop,
                                       SinkPool::Mode mode) {
  if (mode == SinkPool::Mode::real) return std::make_unique<SqliteSink>(path, stop);
  const bool rehearses = mode == SinkPool::Mode::rehearsal;
  auto database = std::make_unique<Database>(rehearses ? "" : path, &stop);
  if (rehearses && system_disk().stat(path)) copy_layout_and_ledger(*database, path);
  return std::make_unique<SqliteSink>(std::move(database), path);
}

}  // namespace millrace
