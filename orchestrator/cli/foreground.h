#pragma once

#include "orchestrator/cli/commands.h"
#include "orchestrator/workflow/workflow.h"

namespace millrace {

// Runs a workflow once with a progress line, prints its summary and returns its exit code.
int run_in_foreground(const Workflow& workflow, const Invocation& invocation, bool dry_run);

}  // namespace millrace
