// The driver's transactions, and the loading of deliveries in them. driver_preparation.cpp has the
// planning, and what comes before the first row.
#include "tasks/session/driver.h"

#include <fmt/core.h>

#include <utility>

#include "tasks/session/pipeline/references.h"
#include "tasks/session/pipeline/withholding.h"
#include "tasks/session/variable_handover.h"
#include "tasks/session/writing/earlier_rows.h"

namespace millrace {
namespace {

// A commit costs a sync, and a long transaction keeps other writers waiting.
constexpr std::size_t kBytesPerCommit = 16 * kMiB;
constexpr Duration kTimePerCommit = std::chrono::seconds(1);

bool went_well(Fate fate) {
  return fate == Fate::loaded || fate == Fate::duplicate;
}

template <typename Item>
void move_to_end(std::vector<Item>& from, std::vector<Item>& to) {
  if (to.empty()) return to.swap(from);
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

}  // namespace

Driver::Driver(const Plan& declared, SessionState& state, SessionInputs& inputs, TaskReport& report,
               PreviewOutput* preview)
    : settings_(*declared.settings),
      state_(state),
      context_(*state.context),
      sink_(*state.sink),
      inputs_(inputs),
      report_(report),
      preview_(preview),
      is_one_transaction_(declared.needs_one_transaction() || settings_.powercenter ||
                          preview != nullptr ||
                          (context_.pass != nullptr && context_.pass->replays)),
      runs_sql_(settings_.has_sql() && preview == nullptr),
      runs_afresh_(settings_.runs_afresh(context_)),
      truncates_(runs_afresh_ && preview == nullptr && declared.replaces_tables()),
      overall_(declared),
      savepoints_(is_one_transaction_ ? Savepoints::for_every_file : Savepoints::for_large_files),
      reference_rejects_(context_.disk) {
  for (const Outcome& unfit : inputs.unfit())
    known_.failures[unfit.delivery.get()] = {unfit.fate, unfit.fault};
}

void Driver::run() {
  const bool asks_first = overall_.uses_network() || preview_ != nullptr;
  if (asks_first || overall_.surveys_first()) transact(&Driver::prepare);
  if (asks_first || !is_one_transaction_) {
    // A preview reads the real database, unless there is none yet.
    const bool is_absent =
        preview_ != nullptr && settings_.into.is_file() && !context_.disk.stat(settings_.into.name);
    ask(is_absent ? &sink_.sql() : nullptr);
    has_asked_ = true;
  }
  if (preview_ == nullptr && overall_.has(&OperatorTraits::uses_network)) record_network_steps();
  transact(&Driver::load);
}

void Driver::transact(Attempt (Driver::*work)()) {
  for (;;) {
    Attempt attempt = Attempt::finished;
    try {
      attempt = (this->*work)();
    } catch (const MustRetry& retry) {
      attempt =
          retry.why == MustRetry::Why::contended ? Attempt::contended : Attempt::refused_unguarded;
    }
    if (attempt == Attempt::finished) return;
    roll_back();
    if (attempt == Attempt::contended) begins_alone_ = true;
    if (attempt == Attempt::refused_unguarded) savepoints_ = Savepoints::for_every_file;
    if (attempt == Attempt::table_emptied) known_deliveries_ = Admission::Known::reloaded;
    if (attempt == Attempt::grown_in_vain) growth_ahead_.give_up();
  }
}

void Driver::begin() {
  if (in_transaction_) return;
  const bool is_alone = std::exchange(begins_alone_, false) || is_one_transaction_;
  if (sink_.begin(context_.stop, is_alone ? Access::alone : Access::shared)) running_.reset();
  in_transaction_ = true;
  open_for_ = Stopwatch();
  uncommitted_bytes_ = 0;
}

void Driver::commit() {
  if (!in_transaction_) return;
  note_tables();
  bring_back_overwritten_rows();
  sink_.commit();
  in_transaction_ = false;
  committed_ = written_;
  move_to_end(uncommitted_.pass_files, report_.pass_files);
  move_to_end(uncommitted_.other_files, report_.other_files);
  move_to_end(uncommitted_.tables, report_.tables);
  report_.steps.add(std::exchange(uncommitted_.steps, {}));
}

void Driver::commit_if_allowed() {
  if (!is_one_transaction_ && grown_for_.empty()) commit();
}

void Driver::roll_back() {
  running_.reset();
  sink_.rollback();
  in_transaction_ = false;
  written_ = committed_;
  uncommitted_.each_outcome([&](const Outcome& outcome) {
    --context_.progress.files_done;
    context_.progress.bytes_done -= static_cast<std::int64_t>(outcome.delivery->size());
  });
  uncommitted_ = {};
  has_loaded_ = has_emptied_ = has_grown_ = false;
  grown_for_.clear();
  if (is_one_transaction_) state_.variables.clear();
  state_.run_counters.clear();
}

// The summary draws the tables of every plan that has loaded something.
void Driver::note_tables() {
  if (!std::exchange(has_loaded_, false)) return;
  std::set<std::string_view> noted;
  for (const TableNode& table : report_.tables) noted.insert(table.name);
  for (const PlannedTable& planned : running().plan.tables) {
    const TableSpec& table = planned.spec;
    if (noted.contains(table.name) ||
        std::ranges::count(uncommitted_.tables, table.name, &TableNode::name) > 0)
      continue;
    uncommitted_.tables.push_back(
        {table.name, table.parents.empty() ? table.continues : table.parents[0]});
  }
}

Driver::Attempt Driver::load() {
  if (is_one_transaction_) {
    begin();
    if (survey_ && survey_->paths != sink_.catalogue().paths())
      throw Error("another run has changed the layout meanwhile; run again");
    // On the very first run, a table that the SQL empties or reads must be there already.
    if (runs_sql_ || truncates_ || overall_.queries_own_database()) create_tables();
    run_sql("pre_sql", settings_.pre_sql);
    if (truncates_ && !overall_.takes_turns()) truncate_tables(plan_for_all(), {}, sink_);
    if (!has_asked_) ask(own_database());
  }
  while (written_.portion < portions_.size()) {
    if (const Attempt attempt = load_portion(); attempt != Attempt::finished) return attempt;
    running_.reset();
    written_ = {.portion = written_.portion + 1, .held_readers = written_.held_readers};
  }
  return is_one_transaction_ ? end_one_transaction() : Attempt::finished;
}

Driver::Attempt Driver::load_portion() {
  if (!portions_[written_.portion].pipeline.empty()) {
    begin_turn(portions_[written_.portion]);
  } else if (written_.portion > 0) {
    inputs_.ask(overall_, own_database(), SessionInputs::Queries::for_each_file);
  }
  const SessionInputs::Portion& portion = portions_[written_.portion];
  // This needs no lock, and may take long.
  if (overall_.has_operators()) {
    // Outside PowerCenter's rules, an error in a reference is no row's of the session.
    reference_rejects_.clear();
    const StepCounts counts = read_references(plan_for(portion), inputs_.jobs(), state_,
                                              runs_afresh_ ? &reference_rejects_ : nullptr);
    if (written_.job == 0 && written_.delivery == 0) uncommitted_.steps.add(counts);
  }
  for (; written_.job < portion.jobs.size(); ++written_.job, written_.delivery = 0) {
    const Attempt attempt = load_job(portion.jobs[written_.job]);
    if (attempt != Attempt::finished) return attempt;
  }
  return is_one_transaction_ ? run_run_phase() : Attempt::finished;
}

Driver::Attempt Driver::load_job(const LoadJob& job) {
  const bool is_staged = job.origin == LoadJob::Origin::pass;
  std::optional<Outcome> unread;
  if (is_staged) uncommitted_.pass_files.reserve(context_.pass->files.size());
  try {
    while (written_.delivery < job.deliveries.size() &&
           !written_.held_readers.contains(job.first_reader()) &&
           (preview_ == nullptr || !preview_->is_full())) {
      context_.stop.check();
      begin();
      Outcome outcome = load_delivery(job);
      ++written_.delivery;
      const bool has_failed = !went_well(outcome.fate) && outcome.fate != Fate::untouched;
      if (job.strict && has_failed) written_.held_readers.insert(job.first_reader());
      // Outside staging nothing would try a file again, and later tasks may rely on its rows.
      const bool is_reported =
          outcome.fate == Fate::bad && job.origin == LoadJob::Origin::list && !runs_afresh_;
      if (!is_staged && has_failed && !is_reported && !unread) unread = outcome;
      (is_staged ? uncommitted_.pass_files : uncommitted_.other_files)
          .push_back(std::move(outcome));
      if (grown_for_.contains(job.deliveries[written_.delivery - 1].get())) break;
      if (uncommitted_bytes_ >= kBytesPerCommit || open_for_.elapsed() >= kTimePerCommit)
        commit_if_allowed();
    }
  } catch (const Stopped&) {
    commit_if_allowed();
    throw;
  }
  if (!grown_for_.empty()) return Attempt::grown_in_vain;
  commit_if_allowed();
  if (unread && preview_ == nullptr) require_read(*unread);
  return Attempt::finished;
}

Outcome Driver::load_delivery(const LoadJob& job) {
  Outcome outcome{.delivery = job.deliveries[written_.delivery],
                  .step = job.routing->step(job.first_reader()).name,
                  .is_file = job.origin != LoadJob::Origin::query && !job.is_empty_list};
  if (pass_through(job, savepoints_, outcome) == ReadEnd::outgrown) grow_and_load(job, outcome);
  if (survey_ && outcome.fate == Fate::loaded)
    outcome.growth = survey_->growth[outcome.delivery.get()];
  if (outcome.fate == Fate::loaded && !outcome.resumed) {
    if (auto grown = grown_for_.extract(outcome.delivery.get())) outcome.growth = grown.mapped();
  }
  if (outcome.fault.ends_early) {
    note_failure(outcome, [&] {
      if (!outcome.delivery->settled()) outcome.fate = Fate::waiting;
    });
  }
  withhold_values(context_, outcome);
  if (job.origin == LoadJob::Origin::pass) keep_place(outcome);
  has_loaded_ |= outcome.fate == Fate::loaded;
  context_.progress.bytes_done += static_cast<std::int64_t>(outcome.delivery->size());
  ++context_.progress.files_done;
  return outcome;
}

void Driver::keep_place(Outcome& outcome) {
  if (outcome.fate == Fate::bad && outcome.delivery->recall() == nullptr)
    outcome.kept_place = sink_.ledger().keep_place(*outcome.delivery, outcome.hash, context_.task);
}

// It waits for the commit, since a later file may well write the missing keys again.
void Driver::bring_back_overwritten_rows() {
  std::optional<std::set<std::int64_t>> with_missing_keys;
  std::map<std::int64_t, const Delivery*> successors;
  uncommitted_.each_outcome([&](Outcome& outcome) {
    Disturbance disturbance = std::exchange(outcome.disturbance, {});
    if (disturbance.released_id != 0) successors[disturbance.released_id] = outcome.delivery.get();
    if (disturbance.removed_id == 0 && disturbance.inserted_id == 0) return;
    if (!with_missing_keys)
      with_missing_keys =
          sink_.ledger().overwrites().loads_with_missing_keys(plan_for_all().table_specs());
    disturbance.keys_are_gone = with_missing_keys->contains(disturbance.removed_id);
    try {
      if (context_.flow.bring_back(sink_, disturbance)) running_.reset();
    } catch (const BadData& bad) {
      retry_without(outcome.delivery.get(), bad.fault);
    }
  });
  // Further repeats may follow one that runs inside another pass, and that pass sweeps for all.
  if (!successors.empty() && (context_.pass == nullptr || context_.pass->depth == 0))
    sweep_released_rows(successors);
}

// `successors` has the delivery that took the place of each released load.
void Driver::sweep_released_rows(const std::map<std::int64_t, const Delivery*>& successors) {
  std::vector<std::string> order;
  for (const TableSpec& table : plan_for_all().stored_tables()) order.push_back(table.name);
  const auto sweep = [&](std::optional<std::int64_t> load, const Delivery* to_blame) {
    try {
      sink_.ledger().lineage().sweep(load, order, LineageLog::OldRows::refuse);
    } catch (const BadData& bad) {
      retry_without(to_blame, bad.fault);
    }
  };
  for (const auto& [load, delivery] : successors) sweep(load, delivery);
  // What is left is from the loads that were repeated for their sake.
  sweep(std::nullopt, successors.rbegin()->second);
}

void Driver::retry_without(const Delivery* delivery, const Fault& fault) {
  known_.failures[delivery] = {Fate::bad, fault};
  throw MustRetry(MustRetry::Why::refused_unguarded);
}

ReadEnd Driver::pass_through(const LoadJob& job, Savepoints savepoints, Outcome& outcome) {
  Running& now = running();
  if (preview_ != nullptr)
    return preview_->show(now.plan, now.pipeline, job, written_.delivery, outcome);
  const std::size_t before = now.writer->bytes_written();
  const ReadEnd end = now.writer->write(job, written_.delivery, savepoints, outcome);
  uncommitted_bytes_ += now.writer->bytes_written() - before;
  has_emptied_ |= now.writer->has_emptied();
  return end;
}

// The layout grows under a savepoint, so a file that is refused after all changes nothing.
void Driver::grow_and_load(const LoadJob& job, Outcome& outcome) {
  if (survey_) throw Error(outcome.delivery->tag() + " no longer fits its layout; run again");
  RowSources sources;
  for (const std::size_t reader : job.readers()) {
    const PlannedStep& step = running().plan.steps[reader];
    if (step.driven) sources[reader] = step.source;
  }
  const std::vector<TableSpec> tables_before = running().plan.stored_tables();
  running_.reset();
  Savepoint before(sink_);
  before.set(Guard::refusals);
  try {
    if (!grow_ahead(job, sources)) grow_for_delivery(job, sources, state_, outcome);
    if (outcome.fate == Fate::untouched) running(tables_before);
    if (outcome.fate == Fate::untouched &&
        pass_through(job, Savepoints::for_every_file, outcome) == ReadEnd::outgrown) {
      outcome.fate = Fate::bad;
      outcome.fault = {"no layout of tables was found that fits this file",
                       "Load it with a mapping, and report this as a fault in Millrace."};
    }
  } catch (const Stopped&) {
    running_.reset();
    before.roll_back();
    throw;
  }
  has_grown_ |= went_well(outcome.fate);
  if (went_well(outcome.fate)) return before.release();
  running_.reset();
  before.roll_back();
  outcome.growth = {};
}

// Most feeds outgrow their layout only with the first file. Once a second one has, more are likely
// to. Returns true if the layout now fits the delivery in hand.
bool Driver::grow_ahead(const LoadJob& job, const RowSources& sources) {
  if (!has_grown_ || preview_ != nullptr) return false;
  GrowthAhead::Result ahead = growth_ahead_.grow(job, written_.delivery, sources, state_,
                                                 GrowthAhead::Reach::one_transaction);
  grown_for_.merge(ahead.growth);
  return ahead.deliveries > 0;
}

Driver::Attempt Driver::run_run_phase() {
  note_tables();
  if (preview_ != nullptr) preview_->end_run(running().plan, running().pipeline);
  if (!running_ || !running_->writer) return Attempt::finished;
  const DeliveryWriter::RunPhase phase = running_->writer->write_run_phase();
  uncommitted_.each_outcome([&](Outcome& outcome) {
    if (phase.blame && outcome.file_id == phase.blame->file_id) {
      if (!outcome.is_file) require_read({outcome.delivery, Fate::bad, phase.blame->fault});
      known_.failures[outcome.delivery.get()] = {Fate::bad, phase.blame->fault};
    }
    const auto more = phase.by_file.find(outcome.file_id);
    if (phase.blame || more == phase.by_file.end() || outcome.fate != Fate::loaded) return;
    outcome.rows.add(more->second.rows);
    outcome.overwrites.add(more->second.overwrites);
    outcome.effects.add(more->second.effects);
    sink_.ledger().amend(outcome.file_id, outcome.rows, outcome.effects);
  });
  return phase.blame ? Attempt::file_blamed : Attempt::finished;
}

// One transaction holds the SQL, the rows and the ledger, so the SQL is exactly-once too.
Driver::Attempt Driver::end_one_transaction() {
  bool has_written = false;
  bool has_skipped = false;
  Effects set;
  uncommitted_.each_outcome([&](const Outcome& outcome) {
    has_written |= outcome.fate == Fate::loaded && !outcome.resumed;
    has_skipped |= outcome.fate == Fate::duplicate;
    for (const auto& [name, value] : outcome.effects.variables) set.variables[name] = value;
  });
  // A replay whose files are all refused must not leave the rows of the session's queries.
  if (context_.pass != nullptr && context_.pass->replays && !uncommitted_.pass_files.empty() &&
      std::ranges::all_of(uncommitted_.pass_files,
                          [](const Outcome& outcome) { return outcome.fate == Fate::bad; })) {
    uncommitted_.other_files.clear();
    uncommitted_.tables.clear();
    has_written = false;
  }
  // A file that came again unchanged belongs to the table's new content too.
  if (has_written && has_skipped && has_emptied_ && known_deliveries_ == Admission::Known::skipped)
    return Attempt::table_emptied;
  if (has_written) {
    bring_back_overwritten_rows();
    run_sql("post_sql", settings_.post_sql);
    commit_variables(state_, set);
  } else {
    // The SQL must have no effect, but the ledger still learns what became of the files.
    sink_.rollback();
    sink_.begin(context_.stop);
    uncommitted_.each_outcome([&](const Outcome& outcome) {
      if (outcome.file_id != 0) sink_.ledger().set_status(outcome.file_id, Load::Status::loaded);
    });
    for (Outcome& outcome : uncommitted_.pass_files) keep_place(outcome);
  }
  commit();
  return Attempt::finished;
}

void Driver::run_sql(std::string_view setting, const std::optional<SqlSetting>& sql) {
  try {
    if (sql && runs_sql_) sink_.sql().execute(sink_.sql().spell_sql(*sql), context_.stop);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", setting, error.what()));
  }
}

}  // namespace millrace
