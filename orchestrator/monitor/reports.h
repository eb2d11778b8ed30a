// What the API tells beyond the history's own records. docs/api.md has the fields.
#pragma once

#include <boost/json/object.hpp>

#include "orchestrator/monitor/overview.h"

namespace millrace {

boost::json::object workflows_report(const std::vector<WorkflowState>& states,
                                     const DaemonParts& daemon);
// As the workflow stands today, with what a run's `tasks` have come to.
boost::json::array graph_report(const Workflow& workflow, const std::vector<TaskRecord>& tasks);
boost::json::array throughput_report(History& history);
boost::json::object run_report(const RunRecord& run, History& history, const DaemonParts& daemon);

}  // namespace millrace
