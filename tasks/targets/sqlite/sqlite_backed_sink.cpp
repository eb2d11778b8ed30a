#include "tasks/targets/sqlite/sqlite_backed_sink.h"

#include <fmt/core.h>

#include <utility>

#include "tasks/system/paths.h"
#include "tasks/targets/sql/table_changes.h"

namespace millrace::sqlite {
namespace {

std::unique_ptr<Database> open_for_loading(const std::string& path, const StopFlag& stop) {
  auto database = std::make_unique<Database>(path, &stop);
  // The page size only affects a new file. Larger pages mean fewer system calls for bulk loads.
  database->execute("PRAGMA page_size = 16384; PRAGMA synchronous = FULL");
  database->use_write_ahead_log();
  // One full commit fills that many pages, so the log is reused while it is still in memory.
  database->execute("PRAGMA wal_autocheckpoint = 400");
  return database;
}

}  // namespace

SqliteBackedSink::SqliteBackedSink(const std::string& path, const StopFlag& stop)
    : SqliteBackedSink(open_for_loading(path, stop), path) {}

SqliteBackedSink::SqliteBackedSink(std::unique_ptr<Database> database, const std::string& path)
    : database_(std::move(database)), dialect_(*database_, parent_of(path)) {}

bool SqliteBackedSink::begin(const StopFlag& stop, Access access) {
  database_->require_unmoved();
  if (access == Access::reading) {
    database_->run("BEGIN");
    dialect_.counters.header = read_header(*database_);
    return true;
  }
  turn_.emplace(database_->path(), stop);
  database_->run("BEGIN IMMEDIATE");
  dialect_.counters = open_own_tables(*database_);
  const auto version = database_->integer("PRAGMA data_version");
  return std::exchange(data_version_, version) != version;
}

void SqliteBackedSink::commit() {
  save_counters(*database_, dialect_.counters);
  if (fence != nullptr) fence->confirm();
  database_->run("COMMIT");
  turn_.reset();
  database_->require_unmoved();
}

void SqliteBackedSink::rollback() noexcept {
  database_->rollback();
  turn_.reset();
}

void SqliteBackedSink::savepoint(Guard /*guard*/) {
  database_->run("SAVEPOINT file");
}

void SqliteBackedSink::release_savepoint() {
  database_->run("RELEASE file");
}

void SqliteBackedSink::rollback_to_savepoint() {
  if (!database_->in_transaction()) {
    throw Error(fmt::format(
        "database {}: a rule of a table rolled back every file of the transaction ({}); "
        "make it RAISE(ABORT), which refuses only the one file",
        database_->path(), database_->last_reason()));
  }
  database_->run("ROLLBACK TO file");
  database_->run("RELEASE file");
}

void SqliteBackedSink::change_tables(const std::vector<TableSpec>& tables) {
  for (const TableSpec& table : tables)
    ensure_table(dialect_, table, existing_table(existing_tables, table.name));
}

}  // namespace millrace::sqlite
