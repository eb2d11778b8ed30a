// What the API tells about the databases that a workflow has loaded into.
#pragma once

#include <boost/json/array.hpp>

#include "orchestrator/monitor/database_facts.h"
#include "orchestrator/state/history.h"
#include "orchestrator/workflow/workflow.h"

namespace millrace {

// A database that cannot be read has a `problem` in these, and the others are still told of.
boost::json::array tables_report(const Workflow& workflow, History& history);
boost::json::array rejects_report(const Workflow& workflow, History& history,
                                  const RejectsQuery& query);

}  // namespace millrace
