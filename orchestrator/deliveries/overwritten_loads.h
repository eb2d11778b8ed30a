#pragma once

#include <span>
#include <string>
#include <vector>

#include "tasks/interface/task.h"
#include "tasks/targets/ledger.h"

namespace millrace {

// The loads that must be repeated, in this order, for a session's keyed tables to be those of a
// fresh load again. `pass` is the token of the pass that caused the disturbances. Throws BadData if
// no repeating would do.
std::vector<Load> loads_to_repeat(Ledger& ledger, const TaskReferences& session,
                                  std::span<const Disturbance> disturbances,
                                  const std::string& pass);

}  // namespace millrace
