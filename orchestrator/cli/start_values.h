#pragma once

#include "orchestrator/cli/commands.h"
#include "orchestrator/workflow/workflow_file.h"

namespace millrace {

// What -p and --param-file say. Throws UsageError.
StartValues start_values(const RunArguments& arguments);

}  // namespace millrace
