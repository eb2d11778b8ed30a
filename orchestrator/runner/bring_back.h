// Brings back the keyed rows, with their children, that a load had overwritten before it was taken
// out. They are read again from the archive, so loading keeps no copy of them.
#pragma once

#include <span>

#include "orchestrator/runner/run_context.h"

namespace millrace {

struct BringBack {
  RunContext& context;
  Sink& sink;  // whose transaction is open
  const TaskEntry& session;
  const StopFlag& stop;
  const Pass* pass = nullptr;
  bool accepts_gap = false;  // what cannot be brought back is a warning
};

// As Flow::bring_back().
bool bring_back_rows(const BringBack& request, std::span<const Disturbance> disturbances);

// The session that has made a load, or that has taken its place. Null if there is none.
const TaskEntry* session_of(const Workflow& workflow, const Load& load);

}  // namespace millrace
