#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/runner/run_context.h"
#include "orchestrator/staging/staging.h"

namespace millrace {

// A delivery that has left staging.
struct PastFile {
  std::string name;
  std::string location;
  std::string hash;  // as it came; empty if that is no longer on record
  bool is_quarantined = false;
};

// Oldest first. Throws Error if a name is not known.
std::vector<PastFile> choose_past_files(const RunContext& context, Staging& staging,
                                        const FileChoice& choice);

}  // namespace millrace
