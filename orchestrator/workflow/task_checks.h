#pragma once

#include <set>
#include <string>
#include <vector>

#include "orchestrator/workflow/workflow.h"

namespace millrace {

// Reads the workflow's tasks from their nodes, links them into graphs, and checks every name that
// they use. Adds to `missing` the parameters that they need and nothing gives.
void read_and_link_tasks(Workflow& workflow, std::vector<Diagnostic>& diagnostics,
                         std::set<std::string>& missing);

}  // namespace millrace
