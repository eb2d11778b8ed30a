#pragma once

#include "orchestrator/runner/summary.h"
#include "orchestrator/state/home.h"
#include "orchestrator/workflow/workflow.h"

namespace millrace {

struct RunOptions {
  const Home& home;
  const StopFlag& stop;
  Progress& progress;
  Log::Console console = Log::Console::none;
  bool dry_run = false;  // needs staging with `keep`
};

// One run, start to end. A failure is reported in the summary, not thrown.
RunSummary run_workflow(const Workflow& workflow, const RunOptions& options);

}  // namespace millrace
