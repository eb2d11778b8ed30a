#pragma once

#include "orchestrator/runner/pass_state.h"
#include "orchestrator/runner/run_context.h"

namespace millrace {

// Runs tasks in order, and records each. `pass` is null outside the loop. Throws what the first
// task that does not succeed threw.
void run_task_list(RunContext& context, const std::vector<OneOf<Task>>& tasks, PassState* pass);

}  // namespace millrace
