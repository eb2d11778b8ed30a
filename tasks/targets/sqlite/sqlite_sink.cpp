#include "tasks/targets/sqlite/sqlite_sink.h"

#include <fmt/core.h>

#include <utility>

#include "tasks/system/disk.h"
#include "tasks/targets/sqlite/sqlite_backed_sink.h"
#include "tasks/targets/sqlite/sqlite_row_writer.h"
#include "tasks/targets/sqlite/user_sql.h"

namespace millrace {
namespace {

using sqlite::Database;

class SqliteSink final : public sqlite::SqliteBackedSink, private UserSql {
 public:
  using SqliteBackedSink::SqliteBackedSink;

  std::unique_ptr<RowWriter> open_writer(std::vector<TableSpec> tables) override {
    return std::make_unique<sqlite::SqliteRowWriter>(dialect(), database(), counters(),
                                                     std::move(tables), existing_tables);
  }

  std::optional<std::string> execute(const std::string& sql, const StopFlag& stop) override {
    return sqlite::run_user_sql(database(), sql, stop);
  }

  std::set<std::string> query(const std::string& sql, const StopFlag& stop,
                              const Receiver& receiver) override {
    return sqlite::run_user_query(database(), sql, stop, receiver);
  }

  std::string spell_table(const std::string& name) override { return sqlite::identifier(name); }

  UserSql& sql() override { return *this; }
};

class SqliteReading final : public Queryable {
 public:
  SqliteReading(const std::string& path, const StopFlag& stop) : database_(path, &stop) {}

  std::set<std::string> query(const std::string& sql, const StopFlag& stop,
                              const Receiver& receiver) override {
    return sqlite::run_user_query(database_, sql, stop, receiver);
  }

  std::string spell_table(const std::string& name) override { return sqlite::identifier(name); }

 private:
  Database database_;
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

std::unique_ptr<Sink> open_sqlite_sink(const std::string& path, const StopFlag& stop) {
  return std::make_unique<SqliteSink>(path, stop);
}

std::unique_ptr<Sink> inspect_sqlite_sink(const std::string& path, const StopFlag& stop) {
  return std::make_unique<SqliteSink>(std::make_unique<Database>(path, &stop), path);
}

std::unique_ptr<Sink> rehearse_sqlite_sink(const std::string& path, const StopFlag& stop) {
  auto scratch = std::make_unique<Database>("", &stop);
  if (system_disk().stat(path)) copy_layout_and_ledger(*scratch, path);
  return std::make_unique<SqliteSink>(std::move(scratch), path);
}

std::unique_ptr<Queryable> open_sqlite_for_reading(const std::string& path, const StopFlag& stop) {
  if (!system_disk().stat(path))
    throw Error(fmt::format("there is no database {}; correct its path", path));
  return std::make_unique<SqliteReading>(path, stop);
}

}  // namespace millrace
