#pragma once

#include <string>

#include "orchestrator/runner/summary.h"

namespace millrace {

// The closing summary of a run, for a person.
std::string summary_text(const RunSummary& summary);

}  // namespace millrace
