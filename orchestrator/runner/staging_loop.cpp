#include "orchestrator/runner/staging_loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "orchestrator/runner/task_list.h"
#include "orchestrator/staging/local_staging.h"

namespace millrace {
namespace {

// A file that is written without pause must not keep the run going for ever.
constexpr int kMostFruitlessRounds = 3;

std::set<std::string> own_paths(const RunContext& context) {
  std::set<std::string> paths = context.workflow.own_files();
  for (const std::string& path : context.options.home.own_paths()) paths.insert(path);
  return paths;
}

}  // namespace

StagingLoop::StagingLoop(RunContext& context)
    : context_(context),
      settings_(*context.workflow.staging),
      staging_(open_local_staging(context.disk(), settings_, own_paths(context))),
      sessions_(static_cast<std::size_t>(std::ranges::count_if(
          context.workflow.tasks,
          [](const OneOf<Task>& task) { return task.chosen->pass_use() == PassUse::loads; }))) {
  staging_->acquire(context.log, context.options.stop);
}

void StagingLoop::drain() {
  try {
    run_rounds();
  } catch (...) {
    finish_closing();  // the pass before is whole, so its files count
    throw;
  }
}

void StagingLoop::run_rounds() {
  std::vector<std::string> ready = ready_names();
  if (settings_.min_files.value > 0) carried_files_ = context_.recorder.files_since_success();
  check_min_files(std::ssize(ready));
  if (resume(ready)) ready = ready_names();

  for (int fruitless = 0; !ready.empty(); ready = ready_names()) {
    if (run_round(ready)) continue;
    if (!met_change_ || ++fruitless == kMostFruitlessRounds) break;
  }
  if (!refused_.empty()) {
    throw Error(fmt::format("{} could not be read: {}", counted(std::ssize(refused_), "file"),
                            refused_.begin()->second));
  }
  check_min_files(dealt_with_);
}

// Files count towards the minimum until a run succeeds, so a run that was cut short can carry on.
void StagingLoop::check_min_files(std::int64_t files) const {
  if (files + carried_files_ >= settings_.min_files.value) return;
  throw Error(fmt::format(
      "{} has {} ready, and min_files is {}; run again once the feed has arrived",
      settings_.path.path, counted(files + carried_files_, "file"), settings_.min_files.value));
}

std::vector<std::string> StagingLoop::ready_names() {
  Listing listing = staging_->list();
  RunSummary& summary = context_.summary;
  summary.ignored.clear();
  for (const auto& [name, reason] : listing.ignored)
    summary.ignored.push_back({as_utf8(name), reason});

  std::map<std::string, std::string> still_waiting;
  for (const Listing::Entry& file : listing.files) {
    if (file.awaits_marker) {
      still_waiting[as_utf8(file.name)] = "its marker file has not come";
    } else if (!summary.waiting.empty()) {
      still_waiting.insert(summary.waiting.extract(as_utf8(file.name)));
    }
  }
  summary.waiting = std::move(still_waiting);

  if (settings_.strict) apply_strict_order(listing.files);
  std::vector<std::string> names;
  for (Listing::Entry& file : listing.files) {
    if (file.awaits_marker || kept_.contains(file.name) || refused_.contains(file.name)) continue;
    names.push_back(std::move(file.name));
  }
  return names;
}

// Cuts the list behind the first file that cannot go. A mended file may pass its own hold.
void StagingLoop::apply_strict_order(std::vector<Listing::Entry>& files) {
  RunSummary& summary = context_.summary;
  const auto listed = std::ssize(files);
  const auto blocker = staging_->blocking_name();
  if (blocker) {
    summary.held_behind = as_utf8(*blocker);
    std::erase_if(files, [&](const Listing::Entry& file) {
      return settings_.order == Order::name ? file.name > *blocker : file.name != *blocker;
    });
  }
  summary.held_by_quarantine = blocker.has_value();
  const auto stuck = std::ranges::find_if(files, [&](const Listing::Entry& file) {
    return file.awaits_marker || refused_.contains(file.name);
  });
  if (stuck != files.end()) {
    if (!blocker) summary.held_behind = as_utf8(stuck->name);
    files.erase(stuck + 1, files.end());
  }
  summary.held = listed - std::ssize(files);
}

bool StagingLoop::resume(const std::vector<std::string>& ready) {
  std::vector<OpenPass> passes = context_.recorder.open_passes();
  if (passes.empty()) return false;
  expect_files(ready);
  const std::set<std::string_view> present(ready.begin(), ready.end());
  for (OpenPass& open : passes) {
    std::erase_if(open.names, [&](const std::string& name) { return !present.contains(name); });
    // With `strict`, nothing may overtake a file that now comes first.
    if (open.names.empty() || (settings_.strict && open.names[0] != ready[0])) {
      context_.recorder.end_pass(open.token, context_.summary.run);
      continue;
    }
    context_.log.info(
        fmt::format("resuming the unfinished pass of {}", counted(std::ssize(open.names), "file")));
    run_pass(open);
    finish_closing();
  }
  return true;
}

void StagingLoop::expect_files(const std::vector<std::string>& ready) {
  Progress& progress = context_.options.progress;
  progress.files_expected =
      progress.files_done + std::ssize(ready) * static_cast<std::int64_t>(sessions_);
}

// One listing serves many passes. Returns true if any file was dealt with.
bool StagingLoop::run_round(const std::vector<std::string>& ready) {
  expect_files(ready);
  // In strict order, no session may get ahead of a file that a later session could refuse.
  const auto batch = settings_.strict && sessions_ > 1 ? 1 : settings_.batch.value;
  const std::int64_t before = dealt_with_;
  met_change_ = met_obstacle_ = false;
  for (auto next = ready.begin(); next != ready.end();) {
    const auto end = next + std::min(batch, ready.end() - next);
    run_pass({new_token(), {next, end}});
    next = end;
    if (settings_.strict || sessions_ < context_.workflow.tasks.size()) finish_closing();
    if (settings_.strict && met_obstacle_) {
      context_.summary.held += ready.end() - next;
      break;
    }
  }
  finish_closing();
  return dealt_with_ > before;
}

void StagingLoop::run_pass(const OpenPass& planned) {
  context_.options.stop.check();
  Pass pass{.token = planned.token,
            .files = staging_->take(planned.names),
            .duplicates = settings_.duplicates,
            .redelivery = settings_.redelivery,
            .strict = settings_.strict};
  std::erase(pass.files, nullptr);
  if (pass.files.empty()) return;
  pass.list_path = write_list(pass);
  const std::int64_t number = ++context_.summary.run.passes;
  context_.recorder.begin_pass(number, planned);
  context_.log.detail(fmt::format("pass {}: {}", number, counted(std::ssize(pass.files), "file")));

  PassState state(std::move(pass));
  const bool stopped = !run_tasks(state);
  finish_closing();
  closing_ = std::make_unique<PassClosing>(context_, *staging_, std::move(state));
  if (!stopped) return;
  note_fates(std::exchange(closing_, nullptr)->finish());
  throw Stopped();
}

void StagingLoop::finish_closing() {
  const std::unique_ptr<PassClosing> closing = std::move(closing_);
  if (!closing) return;
  PassState& pass = closing->finish();
  note_fates(pass);
  context_.recorder.end_pass(pass.token(), context_.summary.run);
}

// Returns false if the run was stopped. Files that every task is done with may then still leave.
bool StagingLoop::run_tasks(PassState& pass) {
  try {
    run_task_list(context_, context_.workflow.tasks, &pass);
    return true;
  } catch (const Stopped&) {
    const bool only_sessions = sessions_ == context_.workflow.tasks.size();
    for (PassState::File& file : pass.files()) {
      if (!only_sessions || file.sessions < sessions_) file.outcome.fate = Fate::untouched;
    }
    return false;
  }
}

std::string StagingLoop::write_list(const Pass& pass) const {
  if (context_.options.dry_run) return {};
  std::string text;
  for (const auto& delivery : pass.files) {
    const std::string path = delivery->path();
    text += path.find_first_of("\r\n") == std::string::npos ? path : printable(path);
    text += '\n';
  }
  std::string path = context_.options.home.run_file(context_.recorder.id(), "list");
  context_.disk().open(path, Open::replace)->append(text);
  return path;
}

void StagingLoop::note_fates(PassState& pass) {
  RunSummary& summary = context_.summary;
  for (const PassState::File& file : pass.files()) {
    const Outcome& outcome = file.outcome;
    const Delivery& delivery = *outcome.delivery;
    if (!is_in_play(outcome.fate) && !std::exchange(met_obstacle_, true)) {
      summary.held_behind = delivery.tag();
    }
    switch (outcome.fate) {
      case Fate::changed:
        met_change_ = true;
        summary.waiting[delivery.tag()] = "it is being written";
        break;
      case Fate::waiting:
        summary.waiting[delivery.tag()] = outcome.fault.cause;
        break;
      case Fate::unreadable:
        refused_[delivery.name()] = outcome.fault.cause;
        met_change_ = true;
        break;
      case Fate::untouched:
        summary.held += settings_.strict ? 1 : 0;
        break;
      default:
        ++dealt_with_;
        if (settings_.keep) kept_.insert(delivery.name());
    }
  }
}

}  // namespace millrace
