#pragma once

#include <string>

#include "orchestrator/runner/pass_state.h"
#include "orchestrator/state/records.h"

namespace millrace {

// The text of NAME.error.txt, beside a quarantined file.
std::string error_note(const PassState::File& file, const RunRecord& run, bool needs_marker);

}  // namespace millrace
