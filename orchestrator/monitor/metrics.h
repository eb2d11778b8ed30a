#pragma once

#include <string>
#include <vector>

#include "orchestrator/monitor/overview.h"

namespace millrace {

// In Prometheus's text format.
std::string spell_metrics(const std::vector<WorkflowState>& states, const RunTotals& totals);

}  // namespace millrace
