// What an operator can ask for that reads as much as a run does, and changes nothing.
#pragma once

#include <boost/json/object.hpp>

#include "orchestrator/daemon/agent.h"
#include "orchestrator/daemon/protocol.h"
#include "orchestrator/workflow/workflow_file.h"

namespace millrace {

// Both give what the command's --json prints, once they are done. They throw Refusal.
// The request must have `files`.
boost::json::object dry_run_report(const WorkflowFile& file, const Request& request,
                                   const AgentHost& host);
boost::json::object verification_report(const WorkflowFile& file, const Request& request,
                                        const AgentHost& host);

}  // namespace millrace
