#pragma once

#include "orchestrator/state/records.h"
#include "orchestrator/workflow/workflow.h"

namespace millrace {

// What the history may keep of the values that the workflow was started with. It withholds whatever
// a delivery would not remember, and whatever goes to a child workflow that has a secret setting.
GivenValues given_values(const Workflow& workflow);
// The parameters and variables whose present values that rule would withhold, as plain names.
std::set<std::string> names_that_may_be_secret(const Workflow& workflow);

}  // namespace millrace
