#pragma once

#include "orchestrator/runner/pass_state.h"
#include "orchestrator/runner/run_context.h"

namespace millrace {

// Runs one list of tasks, those that do not depend on each other in parallel, and records each.
// `pass` is null outside the loop. Once nothing more can run, throws Error for the first task that
// failed the run, or else Stopped if one was stopped or never started.
void run_task_graph(RunContext& context, const std::vector<TaskEntry>& tasks, PassState* pass);

}  // namespace millrace
