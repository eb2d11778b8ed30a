#pragma once

#include <vector>

#include "orchestrator/runner/pass_state.h"
#include "orchestrator/runner/run_context.h"
#include "orchestrator/staging/staging.h"

namespace millrace {

// Acts on what the tasks made of a pass's files: records it, archives the loaded ones and
// quarantines the bad ones. A file that was replaced meanwhile stays, with the fate `changed`.
void close_pass(RunContext& context, Staging& staging, PassState& pass);

}  // namespace millrace
