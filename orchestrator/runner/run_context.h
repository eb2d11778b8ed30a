#pragma once

#include <functional>
#include <mutex>

#include "orchestrator/runner/run.h"
#include "orchestrator/runner/run_values.h"
#include "orchestrator/runner/wal_checkpoints.h"
#include "orchestrator/state/run_recorder.h"
#include "tasks/targets/sink_pool.h"

namespace millrace {

class Feed;

// What the parts of one run share. The threads of parallel tasks leave `summary` and `failures`
// alone; the rest is thread-safe.
struct RunContext {
  const Workflow& workflow;
  const RunOptions& options;
  const RunBoard::Claim& claim;
  Log& log;
  RunRecorder& recorder;
  SinkPool& sinks;
  RunValues& values;
  Progress& progress;
  RunSummary& summary;

  std::string token;
  std::string since_success_token;  // the same for all runs until one succeeds
  std::set<std::string> task_names;
  std::set<std::string> chosen;  // the tasks that this run is to run
  Checkpoint recovered;
  std::set<std::string> failures;  // in lower case; "" for one that was no task's
  std::atomic<bool> ended_by_task{false};
  WalCheckpoints wal_checkpoints;
  // While the staging folder is owned. A task that reads it holds the mutex, and first waits for
  // the files that the pass before is still moving.
  const Feed* feed = nullptr;
  std::mutex feed_mutex;
  std::function<void()> await_moves = [] {};

  Disk& disk() const { return options.environment.home.disk(); }
  StopFlag& stop() const { return claim.run()->stop; }
};

// Unique among all runs and passes, on any machine.
std::string new_token();

// The error of a task or a run that has met std::bad_alloc.
inline constexpr const char* kOutOfMemory =
    "out of memory; allow the process more, or lower `threads`";

}  // namespace millrace
