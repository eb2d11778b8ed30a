#pragma once

#include "orchestrator/cli/commands.h"
#include "orchestrator/workflow/workflow.h"

namespace millrace {

// The workflow that `millrace load` stands for. Throws UsageError.
Workflow load_workflow(const LoadArguments& arguments, Disk& disk);

}  // namespace millrace
