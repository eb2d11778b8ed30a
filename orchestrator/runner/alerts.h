#pragma once

#include "orchestrator/runner/run_context.h"

namespace millrace {

// Runs `on_quarantine` if files have gone there that it has not been told of. Throws as tasks do.
void alert_of_quarantine(RunContext& context);

// Runs `on_late` for a run that reports a late feed, or else `on_failure`, if the run has failed.
// Their own failures are only logged.
void alert_of_failure(RunContext& context);

}  // namespace millrace
