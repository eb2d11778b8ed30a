#include "orchestrator/daemon/agent.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "orchestrator/daemon/deadline_watch.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr Duration kLongestBackOff = 5min;
// Short enough that a clock that is set, or a machine that slept, delays a start only a little.
constexpr Duration kLongestNap = 30s;
// A feed that never pauses must still give up its place, and pick up edits to its workflow.
constexpr Duration kTimeSlice = 1min;

// No event tells that a file has settled, so the folder is looked at this often while one waits.
Duration look_interval(const StagingSettings& staging) {
  return std::min<Duration>(staging.rescan, 500ms);
}

}  // namespace

Agent::Agent(const AgentHost& host, Assignment assignment, bool paused,
             std::optional<std::int64_t> recovers)
    : host_(host), paused_(paused), recovers_(recovers) {
  assign(std::move(assignment));
  thread_ = std::thread([this] { serve(); });
}

Agent::~Agent() {
  retire();
  thread_.join();
}

void Agent::assign(Assignment assignment) {
  const std::lock_guard lock(mutex_);
  newest_ = std::make_shared<const Assignment>(std::move(assignment));
  // A start that is due already stays due.
  if (!newest_->keeps_schedule) {
    due_.reset();
  } else if (!due_ || *due_ > now()) {
    due_ = newest_->checked->schedule->next_after(now());
  }
  bell_.ring();
}

void Agent::set_paused(bool paused) {
  const std::lock_guard lock(mutex_);
  if (paused_ && newest_->keeps_schedule) due_ = newest_->checked->schedule->next_after(now());
  paused_ = paused;
  bell_.ring();
}

void Agent::retire() {
  retired_ = true;
  bell_.ring();
}

bool Agent::is_active() const {
  const std::lock_guard lock(mutex_);
  return !paused_ && (newest_->watches || newest_->keeps_schedule);
}

std::optional<Time> Agent::next_start() const {
  const std::lock_guard lock(mutex_);
  return paused_ ? std::nullopt : due_;
}

void Agent::serve() {
  while (!retired_ && !host_.stop.requested()) {
    Duration nap = kLongestNap;
    try {
      take_news();
      if (!was_paused_) {
        const Duration until_deadline = watch_deadline();
        nap = std::min(step(), until_deadline);
      }
    } catch (const Stopped&) {
      break;
    } catch (const std::exception& error) {
      complain(error.what());
      nap = current_->checked->staging ? std::min<Duration>(current_->checked->staging->rescan, 1s)
                                       : 1s;
    }
    bell_.wait_for(std::min(nap, kLongestNap));
  }
  host_.events.watch({}, bell_);
  ended_ = true;
}

// An edit, or being scheduled again, may be the mending that a failing workflow waits for.
void Agent::take_news() {
  const std::lock_guard lock(mutex_);
  if (current_ == newest_ && was_paused_ == paused_) return;
  const bool afresh = !current_ || current_->edition != newest_->edition || was_paused_ != paused_;
  const auto leftovers =
      poll_ && !afresh ? poll_->leftovers().all() : std::map<std::string, Leftover>();
  poll_.reset();
  next_alert_.reset();
  current_ = newest_;
  was_paused_ = paused_;
  if (afresh) {
    setbacks_ = 0;
    not_before_ = {};
    complaint_ = {};
  }
  const Workflow& workflow = *current_->checked;
  if (!workflow.staging) return;
  const Duration trust = current_->watches ? look_interval(*workflow.staging) : Duration();
  poll_.emplace(workflow, host_.environment.home,
                Leftovers(trust, [this] { return host_.events.take_touched(bell_); }));
  poll_->remember(leftovers);
}

// Returns how long it is until the feed could next be late.
Duration Agent::watch_deadline() {
  const Workflow& workflow = *current_->checked;
  if (!workflow.deadline) return kLongestNap;
  if (next_alert_ && now() < *next_alert_) return *next_alert_ - now();
  Lateness lateness = lateness_of(workflow, host_.environment.home, watched_since_);
  if (lateness.next_alert && *lateness.next_alert <= now()) {
    const auto claim =
        host_.board.try_claim(RunBoard::key_of(workflow.folder(), workflow.name()), host_.stop);
    if (!claim) return 100ms;
    const Workflow to_run = current_->read();
    RunOptions options{.environment = host_.environment, .trigger = Trigger::deadline};
    options.lateness = lateness.last_load ? "the feed is late: no file has been loaded since " +
                                                utc_timestamp(*lateness.last_load)
                                          : "the feed is late: no file has been loaded yet";
    host_.on_run_end(run_workflow(to_run, options, *claim));
    lateness.next_alert = workflow.deadline->next_after(now());
  }
  is_late_ = lateness.late_from && *lateness.late_from <= now();
  next_alert_ = lateness.next_alert.value_or(Time::max());
  return std::min<Duration>(*next_alert_ - now(), kLongestNap);
}

// Does what is due, and returns how long nothing will be unless the bell rings.
Duration Agent::step() {
  if (steady_clock::now() < not_before_) return not_before_ - steady_clock::now();
  const Workflow& workflow = *current_->checked;
  const std::string key = RunBoard::key_of(workflow.folder(), workflow.name());
  if (host_.board.find(key)) return 100ms;

  const std::optional<Time> due = next_start();
  const bool is_due = due && *due <= now();
  Duration nap = due ? *due - now() : kLongestNap;
  std::optional<Trigger> trigger;
  if (recovers_) {
    trigger = current_->watches ? Trigger::watch : Trigger::schedule;
  } else if (is_due) {
    if (schedule_finds_work()) trigger = Trigger::schedule;
  } else if (current_->watches) {
    nap = std::min(nap, watch(trigger));
  }

  const auto claim = trigger ? host_.board.try_claim(key, host_.stop) : nullptr;
  if (trigger && !claim) return 0s;
  if (is_due && !recovers_) {
    const std::lock_guard lock(mutex_);
    if (newest_->keeps_schedule) due_ = newest_->checked->schedule->next_after(now());
  }
  if (!trigger) return nap;
  run(*trigger, *claim);
  return 0s;
}

Duration Agent::watch(std::optional<Trigger>& trigger) {
  const StagingSettings& staging = *current_->checked->staging;
  host_.events.watch(poll_->folders(), bell_);
  const Stopwatch looking;
  const std::size_t known_folders = poll_->folders().size();
  // After a failure, the files that were loaded before it count towards min_files.
  if (watch_finds_work(last_run_failed_ ? 1 : staging.min_files.value) || finish_is_owed_) {
    trigger = Trigger::watch;
    return 0s;
  }
  withdraw_complaint();
  // A file may have come into a new subfolder before it was watched.
  if ((known_folders > 1 || poll_->folders().size() > 1) &&
      host_.events.watch(poll_->folders(), bell_))
    return 0s;
  // However busy the folder is with files that are not ours, looking takes at most half the time.
  not_before_ = steady_clock::now() + looking.elapsed();
  return poll_->has_waiting_file() ? look_interval(staging) : staging.rescan;
}

// A folder that cannot be listed is only logged, unless a failed run would tell someone.
bool Agent::watch_finds_work(std::int64_t least) {
  try {
    return poll_->has_work(least, host_.stop);
  } catch (const Error&) {
    if (current_->checked->on_failure.empty()) throw;
    return true;
  }
}

// A start with nothing to do leaves no trace. `setup` may fetch files, and min_files must fail.
bool Agent::schedule_finds_work() {
  const Workflow& workflow = *current_->checked;
  if (!poll_ || !workflow.setup.empty() || workflow.staging->min_files.value > 0) return true;
  try {
    return poll_->has_work(1, host_.stop);
  } catch (const Error&) {
    return true;  // so that the failure is on record
  }
}

void Agent::run(Trigger trigger, const RunBoard::Claim& claim) {
  RunOptions options{.environment = host_.environment, .trigger = trigger};
  options.choice.recovers = std::exchange(recovers_, std::nullopt);
  if (trigger == Trigger::watch) options.time_slice = kTimeSlice;
  if (trigger == Trigger::watch && poll_) options.leftovers = &poll_->leftovers();
  Workflow workflow;
  try {
    workflow = current_->read();
  } catch (const UsageError& error) {
    complain(error.what());
    return back_off(kLongestBackOff);
  }
  withdraw_complaint();
  const RunSummary summary = run_workflow(workflow, options, claim);
  host_.on_run_end(summary);
  if (poll_) poll_->remember(summary.leftovers);

  const FileTally& files = summary.run.files;
  last_run_failed_ = summary.run.status != Status::succeeded;
  finish_is_owed_ = summary.run.status == Status::failed && !workflow.finish.empty();
  if (last_run_failed_) {
    back_off(kLongestBackOff);
  } else if (trigger == Trigger::watch &&
             files.loaded + files.duplicates + files.quarantined == 0 &&
             summary.leftovers.empty()) {
    back_off(10s);  // the poll and the run disagree, as they do about a file that keeps changing
  } else {
    setbacks_ = 0;
  }
}

void Agent::back_off(Duration most) {
  const Duration delay = std::min<Duration>(1s * (1 << std::min(setbacks_++, 20)), most);
  not_before_ = steady_clock::now() + delay;
}

// Said once, not at every poll.
void Agent::complain(const std::string& problem) {
  const Workflow& workflow = *current_->checked;
  const std::string text = workflow.secrets.hide(problem);
  if (complaint().text == text) return;
  host_.log.error(fmt::format("{}: {}", workflow.name(), text));
  const std::lock_guard lock(mutex_);
  complaint_ = {text, now()};
}

void Agent::withdraw_complaint() {
  const std::lock_guard lock(mutex_);
  complaint_ = {};
}

Agent::Complaint Agent::complaint() const {
  const std::lock_guard lock(mutex_);
  return complaint_;
}

}  // namespace millrace
