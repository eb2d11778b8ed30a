// The steps of a workflow's sessions, and how rows pass between them.
#pragma once

#include <boost/json/array.hpp>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/workflow/workflow.h"

namespace millrace {

// Of every session, or of the one that is called `task`. A session that cannot be planned before
// its run has given it values has no steps here.
boost::json::array steps_report(const Workflow& workflow, const std::optional<std::string>& task);

struct RejectsTable {
  std::string name;
  DatabaseSetting into;  // its name is empty if the session has none, and may hold kNotKnownYet
};

// One for each session that sets rows aside.
std::vector<RejectsTable> rejects_tables(const Workflow& workflow);

}  // namespace millrace
