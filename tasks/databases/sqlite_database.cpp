#include "tasks/databases/sqlite_database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <thread>

namespace millrace::sqlite {
namespace {

std::string_view remedy_for(int code) {
  switch (code) {
    case SQLITE_FULL:
      return "; free some space and run again";
    case SQLITE_BUSY:
      return "; another program kept it locked for a minute, so run again when that has finished";
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT:
      return "; restore it, or name another file";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return "; check that its folder exists and that this account may write there";
    case SQLITE_IOERR:
      return "; check the disk and its free space, then run again";
    default:
      return "";
  }
}

// Counting memory would take a global lock for every allocation. This has no effect, and does no
// harm, if SQLite is in use already.
void configure_once() {
  [[maybe_unused]] static const int kResult = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

}  // namespace

bool Failure::blames_values() const {
  return code == SQLITE_CONSTRAINT || code == SQLITE_TOOBIG || code == SQLITE_MISMATCH;
}

std::string identifier(std::string_view name) {
  // Backticks, because SQLite reads an unknown name in double quotes as a string.
  std::string result = "`";
  for (const char c : name) result.append(c == '`' ? 2 : 1, c);
  return result + '`';
}

Statement::Statement(Database& database, const std::string& sql)
    : database_(&database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  const int result = sqlite3_prepare_v2(database.handle(), sql.c_str(), -1, &prepared, nullptr);
  handle_.reset(prepared);
  if (result != SQLITE_OK) database.fail(result);
}

bool Statement::next() {
  const int result = sqlite3_step(handle());
  if (result == SQLITE_ROW) return true;
  reset();
  if (result != SQLITE_DONE) database_->fail(result);
  return false;
}

void Statement::run() {
  while (next()) {
  }
}

// NOLINTBEGIN(readability-make-member-function-const): they change the statement behind the handle
void Statement::reset() {
  sqlite3_reset(handle());
}

void Statement::bind(int index, std::nullptr_t) {
  sqlite3_bind_null(handle(), index);
}

void Statement::bind(int index, std::string_view text) {
  if (texts_.empty())
    texts_.resize(static_cast<std::size_t>(sqlite3_bind_parameter_count(handle())));
  const std::string& copy = texts_.at(static_cast<std::size_t>(index) - 1) = text;
  const int result =
      sqlite3_bind_text64(handle(), index, copy.data(), copy.size(), SQLITE_STATIC, SQLITE_UTF8);
  if (result != SQLITE_OK) database_->fail(result);
}

void Statement::bind(int index, Blob blob) {
  const int result =
      sqlite3_bind_blob64(handle(), index, blob.bytes.empty() ? "" : blob.bytes.data(),
                          blob.bytes.size(), SQLITE_STATIC);
  if (result != SQLITE_OK) database_->fail(result);
}

void Statement::bind(int index, std::int64_t number) {
  sqlite3_bind_int64(handle(), index, number);
}
// NOLINTEND(readability-make-member-function-const)

std::string_view Statement::blob(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle(), column))};
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(handle(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(handle(), column);
}

std::string Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle(), column));
  if (bytes == nullptr) return {};
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle(), column))};
}

Database::Database(std::string path, const StopFlag* stop)
    : path_(std::move(path)), stop_(stop), handle_(nullptr, sqlite3_close_v2) {
  configure_once();
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(path_.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (result != SQLITE_OK) fail(result);
  sqlite3_busy_handler(
      opened,
      [](void* self, int attempts) {
        return static_cast<Database*>(self)->wait_for_lock(attempts) ? 1 : 0;
      },
      this);
}

bool Database::wait_for_lock(int attempts) {
  if (attempts == 0) waiting_ = Stopwatch();
  if ((stop_ != nullptr && stop_->requested()) || waiting_.elapsed() > kLockWait) return false;
  std::this_thread::sleep_for(std::chrono::milliseconds(std::min(attempts + 1, 10)));
  return true;
}

void Database::use_write_ahead_log() {
  // Two connections that switch at once can be told "busy" without the handler being asked.
  for (const Stopwatch trying;;) {
    try {
      return execute("PRAGMA journal_mode = WAL");
    } catch (const Failure& failure) {
      if (failure.code != SQLITE_BUSY || trying.elapsed() > kLockWait) throw;
      wait_for_lock(0);
    }
  }
}

void Database::execute(const std::string& sql) {
  const int result = sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr);
  if (result != SQLITE_OK) fail(result);
}

Statement& Database::cached(std::string_view sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    found = statements_.emplace(sql, Statement(*this, std::string(sql))).first;
  }
  return found->second;
}

// sqlite_schema has no index, so this asks the schema that SQLite holds in memory. Only a statement
// brings that up to date with the changes of other connections.
bool Database::has_table(const std::string& name) {
  integer("SELECT 1 FROM sqlite_schema LIMIT 1");
  const int status = sqlite3_table_column_metadata(handle(), "main", name.c_str(), nullptr, nullptr,
                                                   nullptr, nullptr, nullptr, nullptr);
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  return status == SQLITE_OK;
}

std::int64_t Database::last_id() const {
  return sqlite3_last_insert_rowid(handle());
}

std::int64_t Database::changes() const {
  return sqlite3_changes64(handle());
}

void Database::require_unmoved() {
  int has_moved = 0;
  if (!path_.empty()) sqlite3_file_control(handle(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  if (has_moved == 0) return;
  throw Error(
      fmt::format("database {} was replaced or removed during the run; `millrace rebuild` loads "
                  "what it lacks from the archive",
                  path_));
}

bool Database::in_transaction() const {
  return sqlite3_get_autocommit(handle()) == 0;
}

void Database::rollback() noexcept {
  if (!in_transaction()) return;
  for (auto& entry : statements_) entry.second.reset();
  sqlite3_exec(handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::fail(int result) {
  const int code = result & 0xFF;
  if (code == SQLITE_BUSY && stop_ != nullptr) stop_->check();
  const std::string& reason = last_reason_ = sqlite3_errmsg(handle());
  throw Failure(fmt::format("database {}: {}{}", path_, reason, remedy_for(code)), code, reason);
}

}  // namespace millrace::sqlite
