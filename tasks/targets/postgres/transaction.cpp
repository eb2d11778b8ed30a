#include "tasks/targets/postgres/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "tasks/system/clock.h"
#include "tasks/system/limits.h"
#include "tasks/targets/postgres/ledger_schema.h"
#include "tasks/targets/postgres/locks.h"
#include "tasks/targets/postgres/own_tables.h"
#include "tasks/targets/postgres/table_locks.h"
#include "tasks/targets/table_rules.h"

namespace millrace::postgres {
namespace {

constexpr std::size_t kWorthSending = kMiB;
constexpr std::size_t kMostGathered = 8 * kMiB;
constexpr Duration kSettlePatience = std::chrono::seconds(30);

// From "COPY orders, line 3, column placed: ...", in any language; 0 if it is not told.
std::size_t number_of_refused_row(const Failure& failure) {
  const std::string& context = failure.context;
  const std::size_t comma = context.find(", ", std::min(context.find("COPY "), context.size()));
  const std::size_t digits = context.find_first_of("0123456789", std::min(comma, context.size()));
  return digits == std::string::npos ? 0 : std::strtoul(&context[digits], nullptr, 10);
}

}  // namespace

Transaction::Transaction(const DatabaseSetting& database, bool rehearses)
    : connection_(database), rehearses_(rehearses) {
  if (!rehearses) return;
  real_schema_ = users_schema(connection_);
  schema_ = ledger_schema_ = copy_for_rehearsal(connection_);
}

bool Transaction::begin(const StopFlag& stop, Access access, const Fence* fence) {
  stop.check();
  // A new session would not have the scratch tables, and would find the real ones.
  if (!rehearses_ && !connection_.is_alive()) connection_.reconnect();
  // An account that is only queried need not have a schema.
  if (schema_.empty()) {
    ledger_schema_ = own_schema(connection_);
    schema_ = real_schema_ = users_schema(connection_);
  }
  ++number_;
  ++tables_version_;
  fence_ = fence;
  connection_.stop = &stop;
  // Other workers end the transactions of one that they take for gone.
  connection_.explain_end = fence != nullptr ? fence->confirm : nullptr;
  gathers_ = access == Access::shared;
  if (access == Access::reading) {
    state_ = {.alone = true};  // Nobody can change what it sees.
    connection_.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    header_ = read_own_tables(connection_, ledger_schema_).value_or(OwnTables()).header;
    return true;
  }
  lock(access != Access::shared);

  std::optional<OwnTables> own = read_own_tables(connection_, ledger_schema_);
  if (own ? own->header.is_format_1 : !state_.alone) {
    connection_.execute("ROLLBACK");
    upgrade_own_tables(connection_, ledger_schema_);
    lock(true);
    own = read_own_tables(connection_, ledger_schema_);
  }
  const auto edition = own ? std::optional(own->edition) : std::nullopt;
  if (!own) {
    create_what_is_missing(access);
    own = read_own_tables(connection_, ledger_schema_);
  }
  header_ = own.value_or(OwnTables()).header;
  if (!tables_to_lock_first_.empty()) {
    state_.locked_tables = std::exchange(tables_to_lock_first_, {});
    lock_tables(connection_, state_.locked_tables);
  }
  return std::exchange(edition_, edition) != edition || !edition;
}

void Transaction::create_what_is_missing(Access access) {
  const auto ensure_schema = [&](const std::string& name) {
    if (query("SELECT FROM pg_namespace WHERE nspname = $1", {name}).size() == 0)
      execute("CREATE SCHEMA " + identifier(name));
  };
  ensure_schema(schema_);
  if (access == Access::without_ledger) return;
  // Before this transaction had the lock, the ledger may have been made elsewhere, or moved.
  if (own_schema(connection_) != ledger_schema_) {
    schema_.clear();
    throw Error(fmt::format("the ledger of {} has just moved to another schema; run again",
                            connection_.database().name));
  }
  ensure_schema(ledger_schema_);
  if (ledger_schema_ == schema_) {
    create_own_tables(connection_);
  } else {
    create_own_tables_apart(connection_, ledger_schema_, schema_);
  }
}

void Transaction::lock(bool alone) {
  state_ = {.alone = alone};
  std::string sql = fmt::format("BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; {}", kPlansByKey);
  if (fence_ != nullptr && fence_->database.shares_server_with(connection_.database()))
    sql +=
        fmt::format("SELECT pg_advisory_xact_lock_shared({}, {});", kWorkingLock, fence_->worker);
  sql += fmt::format("SELECT pg_advisory_xact_lock{}({}, {}); SELECT pg_current_xact_id()::xid",
                     alone ? "" : "_shared", kWriteLock, lock_key(schema_));
  transaction_id_ = connection_.execute(sql).text();
}

void Transaction::be_alone() {
  if (state_.alone) return;
  if (!connection()
           .query("SELECT pg_try_advisory_xact_lock($1, $2)", {kWriteLock, lock_key(schema_)})
           .truth())
    throw MustRetry(MustRetry::Why::contended);
  state_.alone = true;
}

void Transaction::begin_change() {
  be_alone();
  state_.changes = true;
  ++tables_version_;
}

void Transaction::begin_altering(const std::string& sql_name) {
  begin_change();
  send_rows();
  std::set<std::string>& locked = state_.locked_tables;
  if (!locked.insert(sql_name).second) return;
  if (locked.size() == 1) return lock_tables(connection_, locked);
  if (try_to_lock_tables(connection_, {sql_name})) return;
  tables_to_lock_first_ = locked;
  throw MustRetry(MustRetry::Why::contended);
}

void Transaction::commit() {
  if (connection().is_spoilt()) throw Stopped();  // only a cancelled statement leaves it so
  send_rows();
  std::int64_t edition = edition_.value_or(0);
  if (state_.changes && !header_.id.empty())
    edition = query("UPDATE _millrace_meta SET edition = edition + 1 RETURNING edition").integer();
  if (fence_ != nullptr) fence_->confirm();
  connection_.stop = nullptr;
  connection_.explain_end = nullptr;
  const int process = connection_.process_id();
  try {
    connection_.execute("COMMIT");
  } catch (const Failure&) {
    ++rollbacks_;
    if (rehearses_ || connection_.is_alive()) throw;
    settle_lost_commit(process);
  }
  edition_ = edition;
  savepoints_.clear();
}

// Returns if the commit took place.
void Transaction::settle_lost_commit(int process) {
  const std::string lost = fmt::format("database {}: the connection was lost during a commit",
                                       connection_.database().name);
  if (!state_.witness) throw Error(lost + ", which may have taken place; run again");
  for (const Stopwatch waiting; waiting.elapsed() < kSettlePatience;
       std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    try {
      connection_.reconnect();
      // The server may not know yet that we are gone, and could still commit.
      if (query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE pid = $1 AND backend_xid = $2::xid",
                {process, transaction_id_})
              .size() > 0)
        continue;
      if (read_own_tables(connection_, ledger_schema_) &&
          query("SELECT FROM _millrace_files WHERE id = $1 AND pass = $2",
                {state_.witness->first, state_.witness->second})
                  .size() > 0)
        return;
      throw Error(lost + ", which did not take place; run again");
    } catch (const Failure&) {
      // The server may be starting again.
    }
  }
  throw Error(lost + "; run again once the server can be reached, and its ledger will tell");
}

void Transaction::rollback() noexcept {
  sending_ = {};
  before_savepoint_.reset();
  connection_.stop = nullptr;
  connection_.explain_end = nullptr;
  waiting_.clear();
  savepoints_.clear();
  if (connection_.is_alive() && !connection_.in_transaction()) return;
  ++rollbacks_;
  try {
    connection_.execute("ROLLBACK");
  } catch (const std::exception&) {
    // Then the connection is gone, and the transaction with it.
  }
}

void Transaction::savepoint(Guard guard) {
  if (guard == Guard::reading && gathers_ && savepoints_.empty()) {
    before_savepoint_.emplace();
    for (const Copy& each : waiting_)
      before_savepoint_->push_back({each.rows.size(), each.lines.size()});
  } else {
    execute("SAVEPOINT file");
  }
  savepoints_.push_back(state_);
}

void Transaction::send_deferred_savepoint() {
  std::vector<Copy> earlier;
  for (Extent& extent : *before_savepoint_) {
    Copy& all = waiting_[earlier.size()];
    const auto first_later = all.lines.begin() + static_cast<std::ptrdiff_t>(extent.lines);
    earlier.push_back(
        {all.sql, all.table, all.rank, all.is_routed, all.rows.substr(0, extent.bytes)});
    all.rows.erase(0, extent.bytes);
    all.lines.erase(all.lines.begin(), first_later);
    extent = {};
  }
  send(std::move(earlier), false);
  connection_.execute("SAVEPOINT file");
  before_savepoint_.reset();
}

void Transaction::release_savepoint() {
  if (!before_savepoint_) execute("RELEASE file");
  before_savepoint_.reset();
  savepoints_.pop_back();
  if (!waiting_.empty()) added();
}

void Transaction::rollback_to_savepoint() {
  ++tables_version_;
  if (const auto kept = std::exchange(before_savepoint_, std::nullopt)) {
    waiting_.resize(kept->size());
    for (std::size_t i = 0; i < kept->size(); ++i) {
      waiting_[i].rows.resize((*kept)[i].bytes);
      waiting_[i].lines.resize((*kept)[i].lines);
    }
  } else {
    waiting_.clear();
    execute("ROLLBACK TO file; RELEASE file");
  }
  state_ = savepoints_.back();
  savepoints_.pop_back();
}

Connection& Transaction::connection() {
  if (sending_.valid()) sending_.get();
  return connection_;
}

Result Transaction::execute(const std::string& sql) {
  send_rows();
  return connection_.execute(sql);
}

Result Transaction::query(const std::string& sql, const Parameters& parameters) {
  send_rows();
  return connection_.query(sql, parameters);
}

Transaction::Copy& Transaction::copy(const std::string& sql, const std::string& table,
                                     std::size_t rank, bool is_routed) {
  const auto known = std::ranges::find(waiting_, sql, &Copy::sql);
  return known != waiting_.end() ? *known
                                 : waiting_.emplace_back(Copy{sql, table, rank, is_routed});
}

std::size_t Transaction::waiting_bytes() const {
  std::size_t bytes = 0;
  for (const Copy& each : waiting_) bytes += each.rows.size();
  return bytes;
}

void Transaction::added() {
  if (before_savepoint_ && waiting_bytes() < kMostGathered) return;
  if (!gathers_ || !savepoints_.empty()) return send_rows();
  if (waiting_bytes() < kWorthSending) return;
  connection();
  sending_ = std::async(std::launch::async, [this, copies = std::exchange(waiting_, {})]() mutable {
    send(std::move(copies), false);
  });
}

void Transaction::send_rows() {
  connection();
  if (before_savepoint_) send_deferred_savepoint();
  send(std::exchange(waiting_, {}), !gathers_ || !savepoints_.empty());
}

void Transaction::send(std::vector<Copy> copies, bool guarded) {
  std::ranges::stable_sort(copies, {}, &Copy::rank);
  for (const Copy& each : copies) {
    if (!each.rows.empty()) send(each, guarded);
  }
}

void Transaction::send(const Copy& rows, bool guarded) {
  std::int64_t lost = std::ranges::count(rows.rows, '\n');
  try {
    lost -= connection_.copy(rows.sql, rows.rows);
  } catch (const Failure& failure) {
    const bool lost_race = failure.state == "40P01" ||
                           failure.reason.find("_millrace_files_once") != std::string::npos;
    if (lost_race && gathers_) throw MustRetry(MustRetry::Why::contended);
    if (!failure.blames_values() || lost_race) throw;
    if (!guarded) throw MustRetry(MustRetry::Why::refused_unguarded);
    const std::size_t row = rows.lines.size() == 1 ? 1 : number_of_refused_row(failure);
    throw refused_row(rows.table, failure.reason,
                      row > 0 && row <= rows.lines.size() ? rows.lines[row - 1] : 0);
  }
  if (lost == 0 || rows.is_routed) return;
  if (!guarded) throw MustRetry(MustRetry::Why::refused_unguarded);
  throw dropped_rows(rows.table, lost, std::ssize(rows.lines) == lost ? rows.lines[0] : 0);
}

}  // namespace millrace::postgres
