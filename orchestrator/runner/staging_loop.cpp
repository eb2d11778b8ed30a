#include "orchestrator/runner/staging_loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "orchestrator/runner/arrival.h"
#include "orchestrator/runner/leftovers.h"
#include "orchestrator/runner/pass_lines.h"
#include "orchestrator/runner/pass_list.h"
#include "orchestrator/runner/prune.h"
#include "orchestrator/runner/spared_names.h"
#include "orchestrator/runner/task_graph.h"
#include "orchestrator/staging/strict_order.h"

namespace millrace {
namespace {

// A file that is written without pause must not keep the run going for ever.
constexpr int kMostFruitlessRounds = 3;

// How soon a watcher offers a file again that no task took: its condition may have come true.
constexpr Duration kRetryPassedOver = std::chrono::seconds(30);

constexpr std::string_view kUntaken = "no step takes it; give one a `match` for it, or remove it";

// If only some tasks are run, the files must stay for the others.
bool keeps_files(const RunContext& context) {
  return context.workflow.staging->keep || context.options.dry_run ||
         !std::ranges::all_of(context.workflow.tasks, [&](const TaskEntry& entry) {
           return context.chosen.contains(entry.name);
         });
}

}  // namespace

StagingLoop::StagingLoop(RunContext& context)
    : context_(context),
      settings_(*context.workflow.staging),
      sessions_(static_cast<std::size_t>(
          std::ranges::count(context.workflow.tasks, PassUse::loads, &TaskEntry::pass_use))),
      only_sessions_(sessions_ == context.workflow.tasks.size()),
      together_(context.workflow.takes_files_together()),
      owned_(context, keeps_files(context)) {
  context.summary.has_loop = true;
  context.summary.moves_files = !keeps_files(context);
  context.await_moves = [this] {
    if (closing_) closing_->await_moves();
  };
}

StagingLoop::~StagingLoop() {
  context_.await_moves = [] {};
  try {
    for (const std::string& path : secret_lists_) context_.disk().remove(path);
  } catch (const Error& error) {
    context_.log.warn(error.what());
  }
}

void StagingLoop::drain() {
  try {
    take_all_files();
  } catch (...) {
    finish_closing();  // the pass before is whole, so its files count
    throw;
  }
  if (context_.summary.moves_files || context_.options.dry_databases != nullptr)
    prune_if_due(owned_);
}

void StagingLoop::take_all_files() {
  const Stopwatch stopwatch;
  if (!settings_.keep) owned_.watch.check();
  if (!settings_.keep && owned_.feed.has_changed_database()) {
    context_.log.info(
        "the files in the archive went into another database, and a run takes only new ones; "
        "`millrace rebuild` loads them into this one");
  }
  std::vector<std::string> ready = ready_names();
  if (settings_.min_files.value > 0) carried_files_ = context_.recorder.files_since_success();
  check_min_files(std::ssize(ready));
  if (context_.summary.moves_files && resume(ready)) ready = ready_names();

  // A run waits only once, or a busy feed would keep it going for ever. It loads the other files
  // first, unless all must go in one pass.
  if (together_ && young_files_.wait_for(ready)) ready = ready_names();
  const std::vector<std::string> left = run_rounds(std::move(ready), stopwatch);
  if (!together_ && young_files_.wait_for(left)) run_rounds(ready_names(), stopwatch);
  young_files_.report();

  for (const auto& [name, reason] : passed_over_) {
    if (!reason.empty()) context_.summary.ignored.push_back({as_utf8(name), reason});
  }
  for (const std::string& name : untaken_)
    context_.summary.ignored.push_back({as_utf8(name), std::string(kUntaken)});
  if (!unreadable_.empty()) {
    throw Error(fmt::format("{} could not be read: {}", counted(std::ssize(unreadable_), "file"),
                            unreadable_.begin()->second));
  }
  check_min_files(dealt_with_ + assigner_.done_by_others());
}

// Returns the names of the last listing.
std::vector<std::string> StagingLoop::run_rounds(std::vector<std::string> ready,
                                                 const Stopwatch& stopwatch) {
  const std::int64_t resumed = dealt_with_;
  for (int fruitless = 0; !ready.empty(); ready = ready_names()) {
    if (!run_round(ready) && (!met_change_ || ++fruitless == kMostFruitlessRounds)) break;
    if (together_ && dealt_with_ > resumed) break;
    if (stopwatch.elapsed() > context_.options.time_slice.value_or(Duration::max())) break;
  }
  return ready;
}

// Files count towards the minimum until a run succeeds, so a run that was cut short can carry on.
void StagingLoop::check_min_files(std::int64_t files) const {
  // Files that wait behind a quarantined one have arrived, and the summary says what holds them.
  if (context_.summary.held_by_quarantine) files += context_.summary.held;
  if (files + carried_files_ >= settings_.min_files.value) return;
  throw Error(fmt::format(
      "{} has {} ready, and min_files is {}; run again once the feed has arrived",
      settings_.path.path, counted(files + carried_files_, "file"), settings_.min_files.value));
}

std::vector<std::string> StagingLoop::ready_names() {
  Listing listing = assigner_.list();
  if (context_.options.leftovers != nullptr) context_.options.leftovers->heed_events();
  spare_names(context_.log, listing);
  RunSummary& summary = context_.summary;
  summary.ignored.clear();
  for (const auto& [name, reason] : listing.ignored)
    summary.ignored.push_back({as_utf8(name), reason});
  set_untaken_aside(listing);

  std::map<std::string, std::string> still_waiting;
  for (const Listing::Entry& file : listing.files) {
    if (file.awaits_marker) {
      still_waiting[as_utf8(file.name)] = "its marker file has not come";
    } else if (!summary.waiting.empty()) {
      still_waiting.insert(summary.waiting.extract(as_utf8(file.name)));
    }
  }
  summary.waiting = std::move(still_waiting);

  if (settings_.strict) {
    const Hold hold = hold_back(listing, staging_, settings_.order, [&](const std::string& name) {
      const auto passed = passed_over_.find(name);
      return unreadable_.contains(name) ||
             (passed != passed_over_.end() && !passed->second.empty());
    });
    summary.held = hold.files;
    summary.held_behind = as_utf8(hold.behind);
    summary.held_by_quarantine = hold.by_quarantine;
  }
  std::vector<std::string> names;
  for (Listing::Entry& file : listing.files) {
    if (file.awaits_marker || passed_over_.contains(file.name) || unreadable_.contains(file.name) ||
        waits_as_before(file.name))
      continue;
    names.push_back(std::move(file.name));
  }
  return names;
}

// With `strict`, such a file must be in the pass to hold the later ones back, and ends it anyway.
bool StagingLoop::waits_as_before(const std::string& name) {
  if (context_.options.leftovers == nullptr || settings_.strict) return false;
  const auto own = context_.summary.leftovers.find(name);
  if (own != context_.summary.leftovers.end()) return own->second.still_waits(name, staging_);
  return context_.options.leftovers->still_waits(name, staging_);
}

// They are in no pass, so no task runs for them. For an archive, only the sessions can tell.
void StagingLoop::set_untaken_aside(Listing& listing) {
  if (sessions_ == 0) return;
  std::erase_if(listing.files, [&](const Listing::Entry& file) {
    const OfferedFile offered{.name = as_utf8(file.name)};
    if (untaken_.contains(file.name)) return true;
    if (std::ranges::any_of(context_.workflow.tasks,
                            [&](const TaskEntry& entry) { return entry.may_take(offered); }))
      return false;
    if (const auto delivery = staging_.peek(file.name)) note_untaken(*delivery);
    return true;
  });
}

void StagingLoop::note_untaken(const Delivery& delivery) {
  context_.log.warn(fmt::format("{} stays in staging: {}", delivery.tag(), kUntaken));
  untaken_.insert(delivery.name());
  context_.summary.untaken.insert(delivery.tag());
  context_.summary.waiting.erase(delivery.tag());
  context_.summary.leftovers[delivery.name()] = {.stamp = delivery.stamp(), .is_untaken = true};
}

bool StagingLoop::resume(const std::vector<std::string>& ready) {
  std::vector<OpenPass> passes = context_.recorder.open_passes();
  if (passes.empty()) return false;
  expect_files(ready);
  const std::set<std::string_view> present(ready.begin(), ready.end());
  for (OpenPass& open : passes) {
    std::erase_if(open.names, [&](const std::string& name) { return !present.contains(name); });
    // With `strict`, nothing may overtake a file that now comes first; and `batch` may have shrunk.
    const bool fits = !open.names.empty() &&
                      (together_ || std::ssize(open.names) <= settings_.batch.value) &&
                      (!settings_.strict || open.names[0] == ready[0]);
    assigner_.offer(open.names);
    if (!fits || (open.names = assigner_.assign(open.token, open.names.size(), true)).empty()) {
      context_.recorder.end_pass(open.token, context_.summary.run);
      continue;
    }
    context_.log.info(
        fmt::format("resuming the unfinished pass of {}", counted(std::ssize(open.names), "file")));
    const std::string claim = open.token;
    archive_finished(open);
    run_pass(open, claim);
    finish_closing();
  }
  return true;
}

// Running the tasks again for these files would repeat commands, and count twice in variables.
void StagingLoop::archive_finished(OpenPass& open) {
  Pass pass{.token = open.token, .files = staging_.take(open.names)};
  std::map<const Delivery*, std::vector<PassState::Receipt>> receipts;
  std::erase_if(pass.files, [&](const auto& file) {
    if (!file || !open.finished.contains(file->stamp())) return true;
    auto found = find_receipts(owned_.feed, *file, open.token);
    if (found) receipts[file.get()] = std::move(*found);
    return !found;
  });
  if (pass.files.empty()) return;
  PassState state(pass, {});
  for (PassState::File& file : state.files()) {
    file.outcome.fate = Fate::loaded;
    file.outcome.resumed = true;
    file.receipts = std::move(receipts[file.outcome.delivery.get()]);
    std::erase(open.names, file.outcome.delivery->name());
  }
  closing_ = std::make_unique<PassClosing>(owned_, std::move(state));
  finish_closing();
  open.token = new_token();
}

void StagingLoop::expect_files(const std::vector<std::string>& ready) {
  Progress& progress = context_.progress;
  progress.files_expected =
      progress.files_done + std::ssize(ready) * static_cast<std::int64_t>(sessions_);
}

// One listing serves many passes. Returns true if any file was dealt with.
bool StagingLoop::run_round(const std::vector<std::string>& ready) {
  expect_files(ready);
  // In strict order, no session may get ahead of a file that a later session could refuse.
  auto batch = settings_.strict && sessions_ > 1 ? 1 : settings_.batch.value;
  if (together_) batch = std::ssize(ready);
  const std::int64_t before = dealt_with_;
  met_change_ = met_obstacle_ = false;
  assigner_.offer(ready);
  bool gave_way = false;
  while (!gave_way) {
    OpenPass planned{new_token()};
    planned.names = assigner_.assign(planned.token, static_cast<std::size_t>(batch), together_);
    if (planned.names.empty()) break;
    gave_way = !run_pass(planned, planned.token);
    if (settings_.strict || !only_sessions_) finish_closing();
    if (settings_.strict && met_obstacle_) {
      context_.summary.held += assigner_.unassigned();
      break;
    }
  }
  finish_closing();
  return gave_way || dealt_with_ > before ||
         (!(settings_.strict && met_obstacle_) && assigner_.await_others());
}

// `claim` is the token that the names were assigned under. Returns false if the pass had to give
// way.
bool StagingLoop::run_pass(const OpenPass& planned, const std::string& claim) {
  context_.stop().check();
  Pass pass{.token = planned.token,
            .number = context_.summary.run.passes + 1,
            .files = staging_.take(planned.names),
            .duplicates = settings_.duplicates,
            .redelivery = settings_.redelivery,
            .strict = settings_.strict};
  std::erase(pass.files, nullptr);
  const bool has_turn = assigner_.await_turn(claim);
  if (!has_turn || pass.files.empty()) {
    assigner_.release(claim);
    return has_turn;
  }
  context_.recorder.begin_pass(++context_.summary.run.passes, planned);
  context_.log.detail(
      fmt::format("pass {}: {}", pass.number, counted(std::ssize(pass.files), "file")));

  PassState state(pass,
                  [this](const Pass& view, int edition) { return write_list(view, edition); });
  if (!only_sessions_) exclude_unfit(pass, state);
  const bool stopped = !state.view().files.empty() && !run_tasks(state);
  if (!stopped) assigner_.end_turn(claim);
  finish_closing();
  closing_claim_ = claim;
  closing_ = std::make_unique<PassClosing>(owned_, std::move(state));
  if (!stopped) return true;
  note_fates(std::exchange(closing_, nullptr)->finish(), false);
  throw Stopped();
}

// A session finds out for itself that a file is half-written. A command would not.
void StagingLoop::exclude_unfit(const Pass& pass, PassState& state) const {
  std::vector<Outcome> unfit;
  for (const auto& delivery : pass.files) {
    Outcome outcome = examine_arrival(delivery, sessions_ > 0, context_.stop());
    if (outcome.fate == Fate::untouched && !fits_on_a_line(delivery->path())) {
      outcome.fate = Fate::bad;
      outcome.fault = {"its name has a line break, so a file list cannot hold it", "Rename it."};
    }
    if (outcome.fate == Fate::untouched) continue;
    unfit.push_back(std::move(outcome));
    if (settings_.strict) break;
  }
  state.exclude(std::move(unfit));
}

// Returns false if the run was stopped. Files that every task is done with may then still leave.
bool StagingLoop::run_tasks(PassState& pass) {
  context_.values.begin_pass();
  try {
    run_task_graph(context_, context_.workflow.tasks, &pass);
  } catch (const Stopped&) {
    for (PassState::File& file : pass.files()) {
      if (!only_sessions_ || file.sessions < sessions_) file.outcome.fate = Fate::untouched;
    }
    return false;
  }
  pass.conclude(sessions_ > 0);
  if (only_sessions_) return true;  // the ledger is their record
  OpenPass finished{pass.token()};
  for (const PassState::File& file : pass.files()) {
    if (file.outcome.fate == Fate::loaded || file.outcome.fate == Fate::duplicate)
      finished.finished.insert(file.outcome.delivery->stamp());
  }
  context_.values.save_persistent(&finished);
  return true;
}

std::string StagingLoop::write_list(const Pass& pass, int edition) {
  const PassList list(context_, pass, edition);
  if (list.has_secret()) secret_lists_.insert(list.path());
  list.write();
  return list.path();
}

void StagingLoop::finish_closing() {
  const std::unique_ptr<PassClosing> closing = std::move(closing_);
  if (!closing) return;
  PassState& pass = closing->finish();
  note_fates(pass, true);
  context_.recorder.end_pass(pass.token(), context_.summary.run);
  assigner_.release(std::exchange(closing_claim_, {}));
}

void StagingLoop::note_fates(PassState& pass, bool whole) {
  RunSummary& summary = context_.summary;
  for (const PassState::File& file : pass.files()) {
    const Outcome& outcome = file.outcome;
    const Delivery& delivery = *outcome.delivery;
    if (file.is_untaken(sessions_)) {
      young_files_.forget(delivery.name());
      note_untaken(delivery);
      continue;
    }
    if (outcome.fate == Fate::untouched && (!whole || (settings_.strict && met_obstacle_))) {
      summary.held += whole ? 1 : 0;
      continue;
    }
    note_fate(outcome);
  }
}

void StagingLoop::note_fate(const Outcome& outcome) {
  RunSummary& summary = context_.summary;
  const Delivery& delivery = *outcome.delivery;
  const bool went_well = outcome.fate == Fate::loaded || outcome.fate == Fate::duplicate;
  if (!went_well && !std::exchange(met_obstacle_, true)) summary.held_behind = delivery.tag();
  if (outcome.fate != Fate::waiting) young_files_.forget(delivery.name());
  if (outcome.fate == Fate::changed) {
    met_change_ = true;
    summary.waiting[delivery.tag()] = "it changed while the tasks were reading it";
    return;
  }
  if (outcome.fate == Fate::waiting) {
    summary.waiting[delivery.tag()] = young_files_.note_waiting(outcome);
  } else if (outcome.fate == Fate::unreadable) {
    unreadable_[delivery.name()] = outcome.fault.cause;
  } else if (outcome.fate == Fate::untouched) {
    passed_over_[delivery.name()] = "the tasks that would take it were skipped or failed";
    context_.log.warn(
        fmt::format("{} stays in staging: {}", delivery.tag(), passed_over_[delivery.name()]));
    summary.leftovers[delivery.name()] = {.stamp = delivery.stamp(),
                                          .until = now() + kRetryPassedOver};
    return;
  } else {
    ++dealt_with_;
    summary.leftovers.erase(delivery.name());
    if (summary.moves_files) return;
    passed_over_[delivery.name()] = "";
  }
  summary.leftovers[delivery.name()] = {delivery.stamp(), outcome.fate == Fate::waiting};
}

}  // namespace millrace
