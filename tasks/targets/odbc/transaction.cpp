#include "tasks/targets/odbc/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tasks/system/clock.h"
#include "tasks/system/hash.h"
#include "tasks/system/limits.h"
#include "tasks/targets/odbc/dictionary.h"
#include "tasks/targets/sql/unique_word.h"

namespace millrace::odbc {
namespace {

constexpr std::chrono::seconds kLockPatience(600);
// After a failure or a stop. What is not repaired by then is left to the next writer.
constexpr std::chrono::seconds kRepairPatience(10);
constexpr std::int64_t kAnyChanges = -1;

// Oracle takes numbers below 2^30.
std::string lock_key(const std::string& schema) {
  return std::to_string(std::stoi(content_hash(schema).substr(0, 7), nullptr, 16));
}

Error ended_unasked(const Link& link) {
  return Error(
      fmt::format("database {} has ended the transaction unasked; run again", link.database()));
}

// Sets a flag unless the scope ends as planned.
class SpoilsIfCutShort {
 public:
  explicit SpoilsIfCutShort(bool& flag) : flag_(flag), before_(std::exchange(flag, true)) {}
  void done() { flag_ = before_; }

 private:
  bool& flag_;
  bool before_;
};

}  // namespace

bool Transaction::begin(const StopFlag& stop, Access access, const Fence* fence) {
  stop.check();
  if (before_first_load && (access == Access::alone || access == Access::shared)) {
    before_first_load(stop);
    before_first_load = nullptr;
  }
  if (link_.revive()) own_turn_.reset();
  const Product& product = link_.product();
  link_.connection().stop = &stop;
  fence_ = fence;
  meta_ = {};
  ++tables_version_;
  if (access != Access::without_ledger) require_loadable();
  access_ = access;
  if (access == Access::reading && !product.sessions.snapshot.empty()) {
    link_.send({std::string(product.sessions.snapshot)});
  } else if (access != Access::without_ledger ||
             (product.takes_loads() &&
              has_table(link_, link_.ledger_schema(), link_.stored_name("_millrace_meta")))) {
    lock();
  }
  if (access == Access::reading) meta_ = read_meta(link_).value_or(Meta());
  if (access == Access::reading) return true;
  if (access == Access::without_ledger) {
    own_turn_.reset();
    return true;
  }
  open_ledger();
  return std::exchange(own_turn_, std::nullopt) != meta_.turn;
}

void Transaction::require_loadable() {
  if (!link_.product().takes_loads()) {
    throw Error(fmt::format(
        "database {} is {}, which Millrace can query but not load into; through ODBC it loads into "
        "MariaDB, MySQL, PostgreSQL, SQL Server and Oracle",
        link_.database(), link_.connection().product_and_version()));
  }
  if (link_.schema().empty()) {
    throw Error(
        fmt::format("the account has no schema in {}; add Database=NAME to the connection "
                    "string, or give the account a default schema",
                    link_.database()));
  }
}

void Transaction::lock() {
  const std::string request = filled(
      link_.product().sessions.lock,
      {{"key", lock_key(link_.schema())}, {"seconds", std::to_string(kLockPatience.count())}});
  has_lock_ = true;  // A request that is cancelled may have been granted just before.
  if (link_.text(request) != "1") {
    link_.connection().stop->check();
    throw Error(
        fmt::format("database {}: another Millrace has been writing to it for {}; run again once "
                    "that has finished",
                    link_.database(), format_duration(kLockPatience)));
  }
  link_.connection().rollback();
}

// A driver may be set to reconnect unasked, and the new session has no lock.
bool Transaction::holds_lock() {
  return link_.text(filled(link_.product().sessions.holds_lock,
                           {{"key", lock_key(link_.schema())}})) == "1";
}

void Transaction::unlock() {
  if (!std::exchange(has_lock_, false)) return;
  link_.send({filled(link_.product().sessions.unlock, {{"key", lock_key(link_.schema())}})});
  link_.connection().rollback();
}

// The first statement and the last both count a turn. So a commit knows that it has all of the
// transaction, even if the driver has reconnected unasked.
void Transaction::open_ledger() {
  const Product& product = link_.product();
  if (const std::string danger = link_.text(product.dictionary.danger); !danger.empty())
    throw Error(fmt::format("database {} cannot be loaded safely: {}", link_.database(), danger));
  const std::optional<Meta> stored = read_meta(link_);
  if (!stored) create_own_tables(link_);
  if (product.alterations.commit) settle_repairs();
  meta_ = stored.value_or(Meta());
  keeps_journal_ = product.alterations.commit || product.sessions.errors_end_transaction;
  if (meta_.header.id.empty()) {
    meta_.header.id = unique_word();
    run(link_.translate("INSERT INTO _millrace_meta VALUES ($1, $2, 0, 0, 0)",
                        {kLedgerFormat, meta_.header.id}));
  }
  run(link_.translate("UPDATE _millrace_meta SET turn = turn + 1 WHERE turn = $1", {meta_.turn}));
  state_.has_written = false;
}

// Those that we have kept become this transaction's. Any others are from a crash.
void Transaction::settle_repairs() {
  const std::vector<Repair> repairs = read_repairs(link_);
  if (!std::exchange(begins_again_, false) || repairs != kept_) kept_.clear();
  state_.repairs = std::ssize(kept_);
  if (repairs == kept_) return;
  make_repairs(link_, 0);
  own_turn_.reset();
}

bool Transaction::has_kept(const std::string& table) const {
  return std::ranges::any_of(kept_, [&](const Repair& repair) {
    return repair.needs == Repair::Needs::empty_table && repair.table == table;
  });
}

void Transaction::commit() {
  if (is_spoilt_) throw Stopped();
  const bool writes_ledger = has_ledger() && access_ != Access::reading;
  if (writes_ledger) {
    const Request last = link_.translate(
        "UPDATE _millrace_meta SET turn = turn + 1, last_file_id = $1, last_row_id = $2 WHERE turn "
        "= $3",
        {meta_.last_file_id, meta_.last_row_id, meta_.turn + 1});
    if (resumed().send(last) != 1) throw ended_unasked(link_);
    if (state_.repairs > 0) forget_repairs(link_);
  }
  std::int64_t drops = 0;
  for (const Repair& drop : state_.pending_drops) store_repair(link_, ++drops, drop);
  if (fence_ != nullptr) fence_->confirm();
  state_.repairs += drops;
  try {
    link_.connection().commit();
  } catch (const Failure& failure) {
    throw Error(fmt::format(
        "database {}: the commit failed, or its answer was lost: {}; run again{}", link_.database(),
        failure.reason, writes_ledger ? ", and its ledger will tell" : ""));
  }
  if (writes_ledger) own_turn_ = meta_.turn + 2;
  state_.repairs = drops;
  end();
}

void Transaction::rollback() noexcept {
  if (is_open()) end();
}

// The transaction's fate is settled by now, so no failure here may be taken for its own.
void Transaction::end() {
  const StopFlag patience(nullptr, kRepairPatience);
  const StopFlag* stop = std::exchange(link_.connection().stop, &patience);
  // A drop may have to copy a large table.
  if (!state_.pending_drops.empty() && own_turn_) link_.connection().stop = stop;
  for (const bool repairs : {state_.repairs > 0 && !begins_again_, false}) {
    try {
      link_.connection().rollback();
      // Without the lock, the repairs could be those of another writer.
      if (repairs && holds_lock()) make_repairs(link_, 0);
      if (!repairs) unlock();
    } catch (const std::exception&) {
      own_turn_.reset();
    }
  }
  link_.connection().stop = nullptr;
  access_.reset();
  journal_.cut(0);
  queued_ = {};
  state_ = {};
  savepoints_.clear();
  has_lock_ = keeps_journal_ = is_set_aside_ = is_spoilt_ = false;
}

void Transaction::send_marker(std::string_view pattern, std::string_view name) {
  if (!pattern.empty()) link_.send({fmt::format(fmt::runtime(pattern), name)});
}

// Sets or releases the savepoint of this depth.
void Transaction::mark(std::string_view pattern) {
  send_queued();
  if (pattern.empty()) return;
  const Request request{
      fmt::format(fmt::runtime(pattern), fmt::format("depth{}", savepoints_.size()))};
  if (!is_set_aside_) link_.send(request);
  if (keeps_journal_) journal_.add(request, kAnyChanges);
}

// Returns false if the database has lost the savepoint, and the transaction has been set aside.
bool Transaction::return_to(std::string_view name) {
  const Sessions& sessions = link_.product().sessions;
  try {
    send_marker(sessions.roll_back_to, name);
    send_marker(sessions.release, name);
    return true;
  } catch (const Failure&) {
    if (!sessions.errors_end_transaction || !keeps_journal_) throw;
  }
  link_.connection().rollback();
  is_set_aside_ = true;
  return false;
}

void Transaction::savepoint(Guard /*guard*/) {
  send_queued();
  state_.statements = journal_.size();
  savepoints_.push_back(state_);
  mark(link_.product().sessions.savepoint);
}

void Transaction::release_savepoint() {
  mark(link_.product().sessions.release);
  savepoints_.pop_back();
}

void Transaction::rollback_to_savepoint() {
  SpoilsIfCutShort step(is_spoilt_);
  queued_ = {};
  const std::string name = fmt::format("depth{}", savepoints_.size());
  State earlier = std::move(savepoints_.back());
  savepoints_.pop_back();
  journal_.cut(earlier.statements);
  if (state_.alterations != earlier.alterations) ++tables_version_;
  if (state_.repairs > earlier.repairs) {
    set_aside();
    // A transaction that has to begin again would only make the same changes once more.
    if (earlier.has_shown_writes) earlier.repairs = state_.repairs;
    make_repairs(link_, earlier.repairs);
  } else if (!is_set_aside_) {
    return_to(name);
  }
  state_ = std::move(earlier);
  step.done();
}

void Transaction::set_aside() {
  send_queued();
  is_set_aside_ = true;
  link_.connection().rollback();
  if (!holds_lock()) throw ended_unasked(link_);
}

void Transaction::replay() {
  link_.connection().rollback();
  if (state_.has_shown_writes && link_.product().alterations.commit) {
    if (state_.has_renamed)
      throw Error(
          fmt::format("{} cannot rename in this session; run `millrace layout --apply` first",
                      link_.product().name));
    kept_ = read_repairs(link_);
    begins_again_ = true;
    throw MustRetry(MustRetry::Why::contended);
  }
  journal_.each([&](const Request& request, std::int64_t changes) {
    if (link_.send(request) == changes || changes == kAnyChanges) return;
    throw Error(
        fmt::format("database {}: someone else has changed rows while a table was being "
                    "altered; run again",
                    link_.database()));
  });
  is_set_aside_ = false;
}

Link& Transaction::resumed() {
  if (is_set_aside_) replay();
  send_queued();
  return link_;
}

std::int64_t Transaction::send(const Request& request) {
  const std::int64_t changes = link_.send(request);
  state_.has_written = true;
  if (keeps_journal_) journal_.add(request, changes);
  return changes;
}

void Transaction::send_queued() {
  if (queued_.sql.empty()) return;
  SpoilsIfCutShort step(is_spoilt_);
  if (is_set_aside_) replay();
  send(std::exchange(queued_, {}));
  step.done();
}

void Transaction::queue(const Request& request) {
  if (request.sql != queued_.sql || queued_.parameters.packed().size() > kMiB) {
    send_queued();
    queued_ = request;
    return;
  }
  for (std::string_view values = request.parameters.packed(); !values.empty();)
    queued_.parameters.add(Parameters::take(values));
}

std::int64_t Transaction::run(const Request& request) {
  resumed();
  return send(request);
}

// Few drivers tell which row of an array has failed, so then the rows are sent again one by one.
std::int64_t Transaction::run_rows(const Request& request, std::optional<std::size_t>& refused) {
  const Sessions& sessions = link_.product().sessions;
  resumed();
  send_marker(sessions.savepoint, "batch");
  try {
    const std::int64_t changes = send(request);
    send_marker(sessions.release, "batch");
    return changes;
  } catch (const Failure& failure) {
    if (!failure.blames_values()) throw;
    return_to("batch");
    resumed();
    std::string_view values = request.parameters.packed();
    for (refused = 0; !values.empty(); ++*refused) {
      Parameters row = request.parameters.with("");
      for (std::size_t i = 0; i < row.width(); ++i) row.add(Parameters::take(values));
      link_.send({request.sql, row});
    }
    refused.reset();
    throw;
  }
}

// Such an end takes every savepoint with it. Oracle and SQL Server cannot release one, and so
// cannot tell.
bool Transaction::run_for_user(const std::string& sql, const std::function<void()>& send) {
  const Sessions& sessions = link_.product().sessions;
  resumed();
  ++tables_version_;
  ++state_.alterations;
  state_.has_written = true;
  if (!keeps_journal_) {
    send();
    return true;
  }
  send_marker(sessions.savepoint, "before_user");
  send();
  journal_.add({sql}, kAnyChanges);
  try {
    send_marker(sessions.release, "before_user");
  } catch (const Failure&) {
    return false;
  }
  return true;
}

void Transaction::try_out(const std::function<void()>& action) {
  const bool is_inside = is_open() && link_.product().takes_loads();
  if (is_inside) resumed();
  state_.has_shown_writes |= is_inside && state_.has_written;
  if (is_inside) send_marker(link_.product().sessions.savepoint, "trial");
  const auto take_back = [&] {
    if (is_inside) {
      return_to("trial");
    } else {
      link_.connection().rollback();
    }
  };
  try {
    action();
  } catch (const std::exception&) {
    try {
      take_back();
    } catch (const Failure&) {
      // The first failure says more.
    }
    throw;
  }
  take_back();
}

void Transaction::alter(const std::vector<std::string>& statements,
                        const std::vector<Repair>& undo) {
  ++state_.alterations;
  if (!link_.product().alterations.commit) {
    savepoint(Guard::refusals);
    try {
      resumed();
      for (const std::string& sql : statements) link_.send({sql});
    } catch (const Failure&) {
      rollback_to_savepoint();
      throw;
    }
    for (const std::string& sql : statements) {
      if (keeps_journal_) journal_.add({sql}, kAnyChanges);
    }
    return release_savepoint();
  }
  set_aside();
  try {
    for (const Repair& repair : undo) store_repair(link_, ++state_.repairs, repair);
    link_.connection().commit();
    for (const std::string& sql : statements) link_.send({sql});
  } catch (const Stopped&) {
    is_spoilt_ = true;
    throw;
  }
}

void Transaction::drop(const Repair& drop) {
  if (!link_.product().alterations.commit) return alter({drop.statement}, {});
  ++state_.alterations;
  state_.pending_drops.push_back(drop);
}

bool Transaction::depends_on(std::string_view table, std::string_view column) const {
  return link_.product().alterations.commit && journal_.mentions(table, column);
}

}  // namespace millrace::odbc
