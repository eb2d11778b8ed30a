// A thin owner of a SQLite connection and its statements. Not thread-safe.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/databases/sql_failure.h"
#include "tasks/system/clock.h"
#include "tasks/system/stop.h"

struct sqlite3;       // NOLINT(readability-identifier-naming): SQLite's names
struct sqlite3_stmt;  // NOLINT(readability-identifier-naming)

namespace millrace::sqlite {

class Failure final : public SqlFailure {
 public:
  Failure(const std::string& message, int result, std::string own_words)
      : SqlFailure(message), code(result) {
    reason = std::move(own_words);
  }
  bool blames_values() const override;

  int code;  // SQLite's primary result code
};

// A name in quotes, so that it is never read as SQL.
std::string identifier(std::string_view name);

// Bytes that a statement borrows until it is started afresh.
struct Blob {
  std::string_view bytes;
};

class Database;

class Statement {
 public:
  Statement(Database& database, const std::string& sql);

  // Starts the statement afresh with these parameters, which are copied.
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int index = 0;
    (bind(++index, values), ...);
    return *this;
  }
  // True while there is a row. A statement that is left before its end must be reset.
  bool next();
  void run();
  void reset();

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::string text(int column) const;
  // Valid until the next row.
  std::string_view blob(int column) const;
  sqlite3_stmt* handle() const { return handle_.get(); }

  void bind(int index, std::nullptr_t);
  void bind(int index, std::string_view text);
  void bind(int index, Blob blob);
  void bind(int index, std::int64_t number);
  void bind(int index, std::integral auto number) {
    bind(index, static_cast<std::int64_t>(number));
  }
  template <typename T>
  void bind(int index, const std::optional<T>& value) {
    value ? bind(index, *value) : bind(index, nullptr);
  }

 private:
  Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

// For a parameter that should be NULL when it is empty.
inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

class Database {
 public:
  static constexpr Duration kLockWait = std::chrono::seconds(60);

  // Creates the file if it is absent; an empty path gives a scratch database. Waits for other
  // writers up to kLockWait, or until `stop` is requested.
  explicit Database(std::string path, const StopFlag* stop = nullptr);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  // Lets readers carry on during a write. Lasts in the file.
  void use_write_ahead_log();

  // Runs statements that have no parameters.
  void execute(const std::string& sql);
  // A statement that is prepared once and kept, started with `values`.
  template <typename... Values>
  Statement& query(std::string_view sql, const Values&... values) {
    return cached(sql).with(values...);
  }
  template <typename... Values>
  void run(std::string_view sql, const Values&... values) {
    query(sql, values...).run();
  }
  // The first column of the first row, unless there is none or it is NULL.
  template <typename... Values>
  std::optional<std::int64_t> integer(std::string_view sql, const Values&... values) {
    Statement& statement = query(sql, values...);
    std::optional<std::int64_t> result;
    if (statement.next() && !statement.is_null(0)) result = statement.integer(0);
    statement.reset();
    return result;
  }
  // The first column of every row.
  template <typename... Values>
  std::vector<std::string> texts(std::string_view sql, const Values&... values) {
    std::vector<std::string> result;
    for (Statement& rows = query(sql, values...); rows.next();) result.push_back(rows.text(0));
    return result;
  }

  // Throws Error if its path now leads to another file, or to none. SQLite would write on into
  // the one that it has open.
  void require_unmoved();

  bool in_transaction() const;
  // SQLite's words for the latest failure.
  const std::string& last_reason() const { return last_reason_; }
  bool has_table(const std::string& name);
  std::int64_t last_id() const;
  std::int64_t changes() const;
  // Does nothing outside a transaction.
  void rollback() noexcept;

  const std::string& path() const { return path_; }
  sqlite3* handle() const { return handle_.get(); }
  // Throws Failure for a result code, or Stopped if a wait was cut short.
  [[noreturn]] void fail(int result);

 private:
  Statement& cached(std::string_view sql);
  bool wait_for_lock(int attempts);

  std::string path_;
  const StopFlag* stop_;
  Stopwatch waiting_;
  std::string last_reason_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, Statement, std::less<>> statements_;
};

// Holds the write lock, and rolls back unless commit() was reached.
class Transaction {
 public:
  explicit Transaction(Database& database) : database_(database) {
    database_.run("BEGIN IMMEDIATE");
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { database_.rollback(); }

  void commit() { database_.run("COMMIT"); }

 private:
  Database& database_;
};

}  // namespace millrace::sqlite
