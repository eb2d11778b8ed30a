#pragma once

#include <map>
#include <string>
#include <vector>

#include "orchestrator/runner/run_context.h"
#include "orchestrator/staging/staging.h"

namespace millrace {

// Tells which of a run's waiting files are only too young, and waits for them.
//
// A file is only too young if its format has no end mark, it is not `settle` old, and nothing shows
// that it is incomplete. One that ends early, is open for writing, or has changed since the run
// first saw it is not: no wait is known to be long enough for it, and nobody can vouch for it.
class YoungFiles {
 public:
  // Borrows both.
  YoungFiles(RunContext& context, Staging& staging) : context_(context), staging_(staging) {}

  // Takes note of a file whose fate is to wait, and returns the reason to show.
  std::string note_waiting(const Outcome& outcome);
  // For a file that has met any other fate.
  void forget(const std::string& name) { files_.erase(name); }

  // If a person is watching the run, waits until those of `names` that are only too young have
  // settled, or the person has vouched for them. Returns false if there was nothing to wait for.
  // Throws Stopped.
  bool wait_for(const std::vector<std::string>& names);

  // Adds those that are still waiting to the run's summary.
  void report() const;

 private:
  struct File {
    std::string first_stamp;
    bool is_only_young = false;
    Time settles_at;
  };
  using Deliveries = std::vector<std::shared_ptr<const Delivery>>;

  std::string look_at(const Delivery& delivery);
  void examine_unseen(const std::vector<std::string>& names);
  Deliveries only_young_among(const std::vector<std::string>& names);
  Duration time_left(const Deliveries& young) const;

  RunContext& context_;
  Staging& staging_;
  std::map<std::string, File> files_;  // those that wait, by name
};

}  // namespace millrace
