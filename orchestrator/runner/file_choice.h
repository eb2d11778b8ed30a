#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "orchestrator/workflow/workflow.h"

namespace millrace {

// Which past files a run is to load again, or take out. What is given narrows the choice.
struct FileChoice {
  // Throws UsageError if it chooses nothing, or the result in this workflow would be a guess.
  void check(const Workflow& workflow) const;

  bool unloads = false;
  std::vector<std::string> names;  // or patterns
  std::int64_t run = 0;
  std::string date;  // on which they left staging
  bool quarantined = false;
  std::string tasks;  // "all" or "sessions"; empty if it was not said
};

// What a replay would repeat, or could not take back; empty if there is nothing of the kind.
std::string replay_hazard(const Workflow& workflow);

}  // namespace millrace
