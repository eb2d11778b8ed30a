#include "tasks/targets/sqlite/user_sql.h"

#include <fmt/core.h>
#include <sqlite3.h>

namespace millrace::sqlite {
namespace {

// While it lives, statements can be interrupted and cannot end the transaction.
class Supervision {
 public:
  Supervision(sqlite3* connection, const StopFlag& stop) : connection_(connection), stop_(stop) {
    sqlite3_set_authorizer(
        connection,
        [](void* /*data*/, int action, const char* /*first*/, const char* /*second*/,
           const char* /*database*/, const char* /*trigger*/) {
          return action == SQLITE_TRANSACTION ? SQLITE_DENY : SQLITE_OK;
        },
        nullptr);
    sqlite3_progress_handler(
        connection, 10'000,
        [](void* self) { return static_cast<Supervision*>(self)->stop_.requested() ? 1 : 0; },
        this);
  }
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision() {
    sqlite3_set_authorizer(connection_, nullptr, nullptr);
    sqlite3_progress_handler(connection_, 0, nullptr, nullptr);
  }

 private:
  sqlite3* connection_;
  const StopFlag& stop_;
};

}  // namespace

std::optional<std::string> run_user_sql(Database& database, const std::string& sql,
                                        const StopFlag& stop) {
  const Supervision supervision(database.handle(), stop);
  std::optional<std::string> value;
  const char* rest = sql.c_str();
  for (int number = 1; *rest != 0; ++number) {
    const auto fail = [&](std::string_view reason) {
      throw Error(fmt::format("statement {} failed in {}: {}", number, database.path(), reason));
    };
    sqlite3_stmt* prepared = nullptr;
    int result = sqlite3_prepare_v2(database.handle(), rest, -1, &prepared, &rest);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared,
                                                                          sqlite3_finalize);
    if (result == SQLITE_OK && !statement) continue;  // only a comment
    // SQLite would run it with NULL there.
    if (result == SQLITE_OK && sqlite3_bind_parameter_count(prepared) > 0) {
      const char* name = sqlite3_bind_parameter_name(prepared, 1);
      fail(fmt::format("{} has no value; declare it, and write ${{name}}",
                       name != nullptr ? name : "?"));
    }
    while (statement && (result = sqlite3_step(prepared)) == SQLITE_ROW) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(prepared, 0));
      value = text != nullptr ? std::optional<std::string>(text) : std::nullopt;
    }
    if (result == SQLITE_INTERRUPT) throw Stopped();
    if (result == SQLITE_AUTH) fail("it already runs in a transaction; remove BEGIN and COMMIT");
    if (result != SQLITE_DONE) fail(sqlite3_errmsg(database.handle()));
  }
  return value;
}

}  // namespace millrace::sqlite
