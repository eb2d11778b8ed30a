#pragma once

#include "orchestrator/runner/run.h"
#include "orchestrator/state/run_recorder.h"
#include "tasks/targets/target_pool.h"

namespace millrace {

// What the parts of one run share.
struct RunContext {
  const Workflow& workflow;
  const RunOptions& options;
  Log& log;
  RunRecorder& recorder;
  TargetPool& targets;
  RunSummary& summary;
  std::string token;

  Disk& disk() const { return options.home.disk(); }
};

// Unique among all runs and passes, on any machine.
std::string new_token();

}  // namespace millrace
