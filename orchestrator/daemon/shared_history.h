#pragma once

#include <mutex>
#include <optional>

#include "orchestrator/state/history.h"

namespace millrace {

// One connection to the history for all of the daemon's threads. Keeping it open also spares each
// run the cost of being the last to close the database.
class SharedHistory {
 public:
  explicit SharedHistory(const Home& home) : history_(home, History::Create::yes) {}

  template <typename Action>
  auto use(const Action& action) {
    const std::lock_guard lock(mutex_);
    return action(history_);
  }

  // The workflow's run with this number, or else its latest.
  std::optional<RunRecord> run_of(const std::string& folder, const std::string& workflow,
                                  std::optional<std::int64_t> id = std::nullopt) {
    const std::vector<RunRecord> runs = use([&](History& history) {
      return history.runs({.workflow = workflow, .folder = folder, .run = id, .limit = 1});
    });
    return runs.empty() ? std::nullopt : std::optional(runs[0]);
  }

 private:
  std::mutex mutex_;
  History history_;
};

}  // namespace millrace
