#include "orchestrator/runner/run_board.h"

#include <algorithm>

namespace millrace {

RunBoard::Claim::~Claim() {
  board_.update([&](const Runs& /*runs*/) {
    run_->ended = true;
    board_.runs_.remove(run_);
  });
}

void RunBoard::Claim::admit(std::int64_t id) const {
  board_.update([&](const Runs& /*runs*/) { run_->id = id; });
  board_.wait_until([&] {
    run_->stop.check();
    return run_->admitted = board_.has_place_for(*run_);
  });
}

RunBoard::Loan::Loan(RunBoard& board, std::shared_ptr<LiveRun> run)
    : board_(board), run_(std::move(run)) {
  board_.update([&](const Runs& /*runs*/) {
    while (run_ && run_->parent) run_ = run_->parent;
    if (run_) ++run_->loans;
  });
}

RunBoard::Loan::~Loan() {
  if (run_) board_.update([&](const Runs& /*runs*/) { --run_->loans; });
}

bool RunBoard::has_place_for(const LiveRun& run) const {
  std::size_t taken = 0;
  bool earlier = true;
  for (const auto& other : runs_) {
    earlier &= other.get() != &run;
    const bool holds = other->admitted ? other->loans == 0 : earlier;
    taken += !other->parent && holds ? 1 : 0;
  }
  return run.parent || taken < places_;
}

std::string RunBoard::key_of(const std::string& folder, const std::string& workflow) {
  return folder + '\0' + workflow;
}

std::unique_ptr<RunBoard::Claim> RunBoard::try_claim(const std::string& key,
                                                     const StopFlag& outer) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(runs_, key, &LiveRun::key) > 0) return nullptr;
  return std::make_unique<Claim>(*this, runs_.emplace_back(std::make_shared<LiveRun>(key, outer)));
}

std::unique_ptr<RunBoard::Claim> RunBoard::claim(const std::string& key, const StopFlag& outer) {
  for (;;) {
    if (auto granted = try_claim(key, outer)) return granted;
    wait_until([&] {
      outer.check();
      return std::ranges::count(runs_, key, &LiveRun::key) == 0;
    });
  }
}

void RunBoard::update(const std::function<void(const Runs&)>& action) {
  const std::lock_guard lock(mutex_);
  action(runs_);
  changed_.notify_all();
}

std::shared_ptr<LiveRun> RunBoard::find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(runs_, key, &LiveRun::key);
  return found != runs_.end() ? *found : nullptr;
}

void RunBoard::wait_until(const std::function<bool()>& ready) {
  std::unique_lock lock(mutex_);
  while (!ready()) changed_.wait_for(lock, std::chrono::milliseconds(100));
}

}  // namespace millrace
