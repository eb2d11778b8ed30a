#include "tasks/session/writing/delivery_writer.h"

#include <fmt/core.h>

#include <utility>

#include "tasks/session/pipeline/withholding.h"
#include "tasks/session/writing/earlier_rows.h"

namespace millrace {
namespace {

using Action = Admission::Verdict::Action;

// A duplicate is one whatever today's mapping makes of it, but not while it may still grow.
bool can_be_judged(const Chunk& first) {
  return !first.hash.empty() && (first.end != ReadEnd::failed || first.failure.fate == Fate::bad);
}

}  // namespace

DeliveryWriter::DeliveryWriter(const Plan& plan, SessionState& state, Pipeline& pipeline,
                               Admission::Known known, ReferenceRejects& reference_rejects)
    : plan_(plan),
      state_(state),
      sink_(*state.sink),
      pipeline_(pipeline),
      known_(known),
      reference_rejects_(reference_rejects),
      rows_(sink_.open_writer(plan.table_specs())),
      merging_(sink_.ledger(),
               {state.context->workflow, state.context->task, state.context->task_names},
               plan.stored_tables()),
      savepoint_(sink_) {
  for (const PlannedTable& table : plan.tables) {
    if (!table.spec.key.empty()) keyed_tables_.push_back(table.spec);
    has_shared_table_ |= table.is_shared;
  }
  if (plan.writes_in_order()) in_order_.emplace(state.context->disk);
  if (RejectingWriter::is_needed(plan)) rejecting_.emplace(plan, state, pipeline, *rows_);
}

ReadEnd DeliveryWriter::write(const LoadJob& job, std::size_t index, Savepoints savepoints,
                              Outcome& outcome) {
  if (std::exchange(job_, &job) != &job)
    admission_.emplace(plan_, job, *state_.context, sink_.ledger(), known_);
  outcome_ = &outcome;
  load_.id = 0;
  has_begun_ = disturbs_ = false;
  guard_.reset();
  // Without a savepoint, a sink may gather each stream's rows from several files.
  if (savepoints == Savepoints::for_every_file || has_shared_table_) guard_ = Guard::refusals;
  ReadEnd end = ReadEnd::failed;
  try {
    note_failure(outcome, [&] { end = admit_and_run(index, outcome); });
  } catch (const Stopped&) {
    undo_file();
    throw;
  }
  // The driver counts the whole delivery once it has its fate.
  state_.context->progress.bytes_done -= std::exchange(bytes_reported_, 0);
  if (end != ReadEnd::whole) undo_file();
  return end;
}

ReadEnd DeliveryWriter::admit_and_run(std::size_t index, Outcome& outcome) {
  const Chunk& first = pipeline_.open(*job_, index);
  route_ = first.route;
  plain_ = first.plain;
  verdict_ = {};
  if (can_be_judged(first)) {
    outcome.hash = first.hash;
    verdict_ = admission_->judge(*outcome.delivery, outcome.hash, first.plain, *route_);
  }
  // One that is for another session is loaded without rows if that takes earlier rows away here.
  const bool has_a_place = verdict_.earlier || verdict_.place.file_id != 0;
  if (first.end == ReadEnd::whole && route_->readers.empty() &&
      !(route_->is_taken_elsewhere && has_a_place))
    return ReadEnd::whole;
  if (verdict_.action == Action::skip && outcome.delivery->recall() != nullptr) {
    outcome.fate = Fate::duplicate;
    return ReadEnd::whole;
  }
  if (verdict_.action == Action::skip && outcome.is_file &&
      verdict_.earlier->name == as_utf8(outcome.delivery->name())) {
    const DeletedBy deleter = what_deleted(plan_, *job_, state_, *verdict_.earlier);
    // pre_sql takes effect only if some other file loads, which the driver knows at the end.
    has_emptied_ |= deleter == DeletedBy::pre_sql;
    if (deleter == DeletedBy::earlier_task) verdict_.action = Action::replace;
  }
  if (verdict_.action == Action::skip) {
    skip(*verdict_.earlier, outcome);
    return ReadEnd::whole;
  }
  admission_->refuse_appending_again(*outcome.delivery, verdict_);
  if (!verdict_.doubled_tables.empty()) guard_ = Guard::refusals;
  if (!guard_ && first.end == ReadEnd::not_yet) guard_ = Guard::reading;
  return pipeline_.run(*this, outcome);
}

void DeliveryWriter::skip(const Load& earlier, Outcome& outcome) {
  outcome.fate = Fate::duplicate;
  if (earlier.name != as_utf8(outcome.delivery->name()) || earlier.hash != outcome.hash) return;
  outcome.file_id = earlier.id;
  outcome.provenance = earlier.provenance;
  if (earlier.status == Load::Status::incomplete)
    sink_.ledger().set_status(earlier.id, Load::Status::loaded);
  if ((job_->origin == LoadJob::Origin::pass || !outcome.is_file) && earlier.pass == job_->token) {
    outcome.fate = Fate::loaded;
    outcome.resumed = true;
    outcome.rows = earlier.rows;
    outcome.effects = earlier.effects;
  }
}

void DeliveryWriter::undo_file() {
  // Without a savepoint, what was written can only be taken back with the whole transaction.
  if (has_begun_ && !savepoint_.is_set()) throw MustRetry(MustRetry::Why::refused_unguarded);
  savepoint_.roll_back();
}

std::int64_t DeliveryWriter::begin_delivery() {
  const Delivery& delivery = *outcome_->delivery;
  const bool replaces = verdict_.action == Action::replace;
  // An earlier version of an archive may have had members for any of the readers.
  const bool is_by_name = route_->members.empty() && !route_->readers.empty();
  if (replaces)
    refuse_replacing_a_share(plan_, *job_, is_by_name ? route_->readers : job_->readers());
  savepoint_.roll_back();
  if (guard_) savepoint_.set(*guard_);
  has_begun_ = true;
  if (in_order_) in_order_->clear();
  has_emptied_ |= empty_replaced_tables(plan_, *job_, route_->readers, state_, *rows_);
  if (load_.id == 0) load_ = admission_->new_load(delivery, outcome_->hash, verdict_);
  removed_ = replaces ? remove_earlier() : RowCounts();
  if (delivery.recall() != nullptr) yields_after_[load_.id] = verdict_.place.yields_after;
  if (rejecting_) rejecting_->forget_file(load_.id);
  state_.rereads = job_->origin == LoadJob::Origin::file ||
                   plan_.settings->runs_afresh(*state_.context) ||
                   (job_->origin == LoadJob::Origin::query && state_.context->pass == nullptr);
  begin_file(load_.id, delivery.tag());
  return load_.id;
}

// Today's `file` of changes does not stand in for yesterday's. Nor can row actions be taken back,
// which is no loss if the same ones are about to be applied again.
RowCounts DeliveryWriter::remove_earlier() {
  Load earlier = *verdict_.earlier;
  const bool repeats_actions =
      (verdict_.extends || earlier.provenance.delivery == load_.provenance.delivery) &&
      plan_.find(&PlannedStep::writes_by_action) != nullptr;
  const bool is_whole = job_->origin != LoadJob::Origin::file && !repeats_actions;
  Ledger& ledger = sink_.ledger();
  disturbs_ = is_whole && !keyed_tables_.empty();
  if (disturbs_) ledger.overwrites().note_keys(earlier.id, keyed_tables_);
  if (job_->origin == LoadJob::Origin::file) refuse_rereading(plan_, ledger, earlier);
  RowCounts removed =
      rows_->remove(earlier, is_whole ? Removal::whole : Removal::but_for_lasting_tables);
  for (const RowCounts::Entry& entry : removed.entries()) {
    if (!plan_.reads_back(entry.table)) continue;
    throw BadData(
        fmt::format("it would take the place of rows in table '{}' that the session's own query "
                    "has just read",
                    entry.table),
        job_->origin == LoadJob::Origin::file
            ? "Give that table a `key` in a write_table step, so that its rows stay."
            : "`unload` the earlier delivery first, and then replay this one by its name.");
  }
  if (is_whole) ledger.overwrites().forget_losses(earlier.id);
  if (earlier.id == load_.id) return removed;
  earlier.status = Load::Status::replaced;
  ++earlier.provenance.revision;
  ledger.revise(earlier);
  return removed;
}

// True if a keyed table has more rows of the delivery than it had.
bool DeliveryWriter::has_gained(const Written& written) const {
  RowCounts gone = removed_;
  for (const auto& [later, rows] : written.overwrites.yielded_to) gone.add(rows);
  const auto own = written.overwrites.lost_by.find(load_.id);
  if (own != written.overwrites.lost_by.end()) gone.add(own->second);
  return std::ranges::any_of(keyed_tables_, [&](const TableSpec& table) {
    return verdict_.action != Action::replace || written.rows.of(table.name) > gone.of(table.name);
  });
}

void DeliveryWriter::take(std::size_t stream, const RowBatch& rows, const RowOrigin& origin) {
  const std::size_t table = *plan_.streams[stream].table;
  // Nothing comes before the first table, whose rows so need not wait.
  if (in_order_ && (table > 0 || plan_.tables[table].is_shared))
    return in_order_->hold(table, rows, origin);
  write_rows(table, rows, origin);
}

void DeliveryWriter::write_held_rows() {
  if (!in_order_) return;
  const auto write = [&](std::size_t table, RowBatch& rows, const RowOrigin& origin) {
    const PlannedTable& planned = plan_.tables[table];
    // So `_id` rises in the order in which the rows are written.
    if (planned.is_shared && planned.spec.has_lineage && !run_phase_) pipeline_.give_new_ids(rows);
    write_rows(table, rows, origin);
  };
  for (std::size_t table = 0; table < plan_.tables.size(); ++table) {
    in_order_->drain(table, write);
    if (rejecting_ && !run_phase_) rejecting_->write_ready_children();
  }
  in_order_->clear();
}

void DeliveryWriter::write_rows(std::size_t table, const RowBatch& rows, const RowOrigin& origin) {
  if (run_phase_) begin_file(last_file_ = origin.file_id, origin.tag);
  if (rejecting_) {
    rejecting_->write(table, rows, origin.tag);
  } else {
    rows_->write(table, rows, origin.tag);
  }
  state_.context->progress.rows += static_cast<std::int64_t>(rows.size());
  if (run_phase_) run_phase_->by_file[origin.file_id].add(end_file());
}

void DeliveryWriter::note_progress(const Chunk& chunk) {
  bytes_written_ += chunk.bytes;
  if (chunk.end != ReadEnd::not_yet) return;
  const auto reached = static_cast<std::int64_t>(chunk.bytes_read);
  state_.context->progress.bytes_done += reached - std::exchange(bytes_reported_, reached);
}

void DeliveryWriter::end_delivery(Outcome& outcome) {
  write_held_rows();
  reference_rejects_.drain([&](RowBatch& rows, const RowOrigin& origin) {
    pipeline_.give_new_ids(rows);
    write_rows(*plan_.streams[*plan_.rejects].table, rows, origin);
  });
  // This comes after the last row, since a file that is still arriving may yet turn out to be a
  // duplicate, and a table that is replaced is emptied only for a file that loads.
  for (const std::string& table : verdict_.doubled_tables)
    refuse_doubling(plan_, state_, *verdict_.earlier, table);
  Written written = end_file();
  if (job_->delta) save_delta(plan_, *job_, sink_.ledger(), *rows_, load_.id, written);
  outcome.effects.add(written.effects);
  outcome.effects.plain = plain_;
  const bool is_inserted = outcome.delivery->recall() != nullptr && has_gained(written);
  load_.rows = std::move(written.rows);
  load_.effects = outcome.effects;
  sink_.ledger().record(load_);
  savepoint_.release();

  const bool releases =
      verdict_.action == Action::replace && !verdict_.earlier->effects.without_lineage.empty();
  const bool is_arrival = job_->origin != LoadJob::Origin::file && outcome.is_file;
  outcome.fate = Fate::loaded;
  outcome.file_id = last_file_ = load_.id;
  outcome.provenance = std::move(load_.provenance);
  outcome.rows = std::move(load_.rows);
  outcome.overwrites = std::move(written.overwrites);
  outcome.overwrites.lost_by.clear();
  outcome.overwrites.yielded_to.clear();
  outcome.disturbance = {.removed_id = disturbs_ ? verdict_.earlier->id : 0,
                         .inserted_id = is_inserted ? load_.id : 0,
                         .released_id = releases ? verdict_.earlier->id : 0};
  outcome.resumed = verdict_.repeats;
  outcome.replaced = is_arrival && verdict_.action == Action::replace;
  outcome.reused_name = is_arrival && verdict_.earlier && outcome.delivery->recall() == nullptr;
}

void DeliveryWriter::begin_file(std::int64_t file_id, const std::string& tag) {
  FilePlace place{file_id};
  if (const auto kept = yields_after_.find(file_id); kept != yields_after_.end())
    place.yields_after = kept->second;
  rows_->begin_file(place, tag);
  if (rejecting_) rejecting_->begin_file(file_id);
}

Written DeliveryWriter::end_file() {
  const StepCounts corrections = rejecting_ ? rejecting_->end_file() : StepCounts();
  Written written = rows_->end_file();
  written.effects.steps.add(corrections);
  for (const auto& [table, rows] : written.unmatched) {
    written.effects.steps.add({.step = plan_.producer_of(plan_.tables[table].stream).step().name,
                               .role = StepCount::Role::target,
                               .adjustments = {.unmatched = rows}});
  }
  const std::int64_t file_id = run_phase_ ? last_file_ : load_.id;
  merging_.note(file_id, written.overwrites);
  sink_.ledger().overwrites().record(file_id, written.overwrites);
  return written;
}

DeliveryWriter::RunPhase DeliveryWriter::write_run_phase() {
  RunPhase& phase = run_phase_.emplace();
  const std::int64_t last_loaded = last_file_;
  if (in_order_) in_order_->clear();
  try {
    const Effects effects = pipeline_.end_run(*this);
    write_held_rows();
    if (!effects.steps.entries().empty() || !effects.variables.empty())
      phase.by_file[last_loaded].effects.add(effects);
  } catch (const RowFault& bad) {
    phase.blame = {pipeline_.origin(bad).file_id, bad.fault};
  } catch (const Refused& refused) {
    phase.blame = {last_file_, refused.fault};
  }
  // A row without a line stands for several, and so is no one file's fault.
  if (phase.blame && phase.blame->fault.at.line == 0) {
    Fault& fault = phase.blame->fault;
    if (state_.context->pgp != nullptr) withhold_values(*state_.context, fault);
    throw Error(fmt::format("{}. {}", fault.cause, fault.remedy));
  }
  return std::move(phase);
}

}  // namespace millrace
