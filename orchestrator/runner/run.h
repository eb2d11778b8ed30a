#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/deliveries/file_choice.h"
#include "orchestrator/runner/countdown.h"
#include "orchestrator/runner/run_board.h"
#include "orchestrator/runner/summary.h"
#include "orchestrator/state/home.h"
#include "orchestrator/workflow/workflow.h"

namespace millrace {

class Leftovers;

class DryDatabases;

// What all runs of one process have in common.
struct RunEnvironment {
  const Home& home;
  Log::Console console = Log::Console::none;
  bool shares_console = false;
  std::string socket;                  // the daemon's, for pmcmd in commands
  const StopFlag* shutdown = nullptr;  // a run that this stops counts as interrupted
};

// Which of a workflow's tasks to run. By default, all.
struct TaskChoice {
  std::optional<std::string> task;
  bool and_later = false;                // also everything that comes after it
  std::optional<std::int64_t> recovers;  // a run whose finished tasks are not run again
};

struct RunOptions {
  RunEnvironment environment;
  Trigger trigger = Trigger::command_line;
  std::string user;
  TaskChoice choice;
  // Nothing is moved or recorded. Without `dry_databases`, only sessions may run, and they write to
  // a scratch copy that has the tables and the ledger, but no rows.
  bool dry_run = false;
  DryDatabases* dry_databases = nullptr;
  StandIns* stand_ins = nullptr;
  Preview* preview = nullptr;  // needs a dry run of one session
  bool full_load = false;
  Progress* progress = nullptr;
  std::optional<Duration> time_slice;  // after this, the loop ends with its present listing
  std::vector<std::string> callers;    // the files of the workflows that run this one as a task
  std::optional<RunStart> outermost;   // the run of the first of those
  std::optional<FileChoice> files;     // for a command on past deliveries, in place of the loop
  // What earlier runs have left in staging. Files that still wait as they did are not read again.
  Leftovers* leftovers = nullptr;
  std::string lateness;            // with Trigger::deadline: the run only reports this
  StartCountdown start_countdown;  // empty if nobody is watching, and then no file is waited for
};

// One run, start to end. A failure is reported in the summary, not thrown.
RunSummary run_workflow(const Workflow& workflow, const RunOptions& options,
                        const RunBoard::Claim& claim);

}  // namespace millrace
