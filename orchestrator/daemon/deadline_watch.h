#pragma once

#include <optional>

#include "orchestrator/state/home.h"
#include "orchestrator/workflow/workflow.h"

namespace millrace {

// A feed is late once a deadline has passed with no file loaded since the deadline before.
struct Lateness {
  std::optional<Time> last_load;
  std::optional<Time> late_from;   // unless a file comes first
  std::optional<Time> next_alert;  // each missed deadline has one
};

// `watched_since` stands in for a feed that has never come. Other workers' loads count.
// The workflow must have a deadline.
Lateness lateness_of(const Workflow& workflow, const Home& home, Time watched_since);

}  // namespace millrace
