#include "orchestrator/workers/lifeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <random>

#include "tasks/system/text.h"
#include "tasks/targets/postgres/locks.h"
#include "tasks/targets/postgres/own_tables.h"
#include "tasks/targets/postgres/transaction.h"

namespace millrace::postgres {

Lifeline::Lifeline(const DatabaseSetting& database, Duration patience, const StopFlag& stop)
    : patience_(patience),
      connection_(database),
      schema_(own_schema(connection_)),
      fence_{.database = database, .confirm = [this] { confirm(); }} {
  connection_.execute(fmt::format("SET idle_session_timeout = {0}; SET tcp_user_timeout = {0}",
                                  patience / std::chrono::milliseconds(1)));
  do {
    fence_.worker = static_cast<std::int32_t>(std::random_device()() >> 1U);
  } while (!query("SELECT pg_try_advisory_lock($1, $2)", {kAliveLock, fence_.worker}).truth());
  const bool has_tables = read_own_tables(connection_, schema_).has_value();
  upgrade_own_tables(connection_, schema_);
  thread_ = std::jthread([this](const std::stop_token& end) { keep_talking(end); });
  if (!has_tables) {
    Transaction first(database, false);
    first.begin(stop, Access::alone, &fence_);
    first.commit();
  }
  prefix_ = query("SELECT ledger_id || '-' FROM _millrace_meta").text();
}

std::string Lifeline::is_gone_sql(std::string_view number) {
  return fmt::format(
      "{} NOT IN (SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND classid = {} "
      "AND objsubid = 2 AND granted)",
      number, kAliveLock);
}

bool Lifeline::is_gone(const std::string& worker) {
  if (!worker.starts_with(prefix_)) return false;
  const std::string number = worker.substr(prefix_.size());
  return is_whole_number(number) && number.size() <= 10 &&
         query("SELECT " + is_gone_sql("$1::bigint"), {number}).truth();
}

Result Lifeline::query(const std::string& sql, const Parameters& parameters) {
  const std::lock_guard lock(mutex_);
  const auto asked_at = std::chrono::steady_clock::now();
  try {
    Result result = connection_.query(sql, parameters);
    heard_at_ = asked_at;
    return result;
  } catch (const Failure&) {
    if (connection_.is_alive()) throw;
    throw Error(fmt::format(
        "the connection to {} has ended, and with it this worker's claim on its files: the server "
        "was stopped or out of reach, or the worker was silent for {}; run again",
        fence_.database.name, format_duration(patience_)));
  }
}

void Lifeline::confirm() {
  if (query("SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND classid = $1 AND objid = $2",
            {kAliveLock, fence_.worker})
          .size() > 0)
    return;
  throw Error(fmt::format(
      "{} does not keep a connection's locks; connect directly, or through a pool in session mode",
      fence_.database.name));
}

void Lifeline::check() {
  bool seems_alive = std::chrono::steady_clock::now() - heard_at_.load() < patience_ / 2;
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
    seems_alive &= connection_.is_alive();
  if (!seems_alive) confirm();
}

void Lifeline::keep_talking(const std::stop_token& end) {
  const std::string sql = fmt::format(
      "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE "
      "locktype = 'advisory' AND classid = {} AND objsubid = 2 AND usename = session_user AND {}",
      kWorkingLock, is_gone_sql("objid::bigint"));
  std::condition_variable_any ended;
  while (!end.stop_requested()) {
    try {
      query(sql);
    } catch (const Error&) {
      // Whoever needs the connection next will find out.
    }
    std::unique_lock lock(mutex_);
    ended.wait_for(lock, end, std::min<Duration>(patience_ / 5, std::chrono::seconds(1)),
                   [] { return false; });
  }
}

}  // namespace millrace::postgres
