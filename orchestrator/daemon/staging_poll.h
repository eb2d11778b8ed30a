#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "orchestrator/runner/leftovers.h"
#include "orchestrator/staging/staging.h"
#include "orchestrator/state/home.h"
#include "orchestrator/workflow/workflow.h"

namespace millrace {

// Tells whether a run would find anything to do, without writing or logging anything.
class StagingPoll {
 public:
  // Borrows `workflow`.
  StagingPoll(const Workflow& workflow, const Home& home, Leftovers leftovers);

  // True if at least `least` files are there and one is ready. Throws Error if the folder cannot
  // be listed.
  bool has_work(std::int64_t least, const StopFlag& stop);
  // Files that a run has left do not count as work until they change or settle.
  void remember(const std::map<std::string, Leftover>& leftovers);
  Leftovers& leftovers() { return leftovers_; }

  // As of the last poll:
  const std::vector<std::string>& folders() const { return folders_; }
  bool has_waiting_file() const { return has_waiting_file_; }

 private:
  bool is_untaken(const std::string& name) const;
  bool is_ready(const std::shared_ptr<const Delivery>& delivery, const StopFlag& stop);

  const StagingSettings& settings_;
  std::unique_ptr<Staging> staging_;
  Leftovers leftovers_;
  std::vector<std::string> folders_;
  bool has_waiting_file_ = false;
};

}  // namespace millrace
