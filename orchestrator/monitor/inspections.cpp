#include "orchestrator/monitor/inspections.h"

#include "orchestrator/runner/dry_run.h"
#include "orchestrator/runner/summary_json.h"
#include "orchestrator/runner/verify.h"

namespace millrace {
namespace {

template <typename Action>
boost::json::object inspect(const WorkflowFile& file, const Request& request,
                            const Action& action) {
  try {
    return action(file.read_for_past_deliveries({.overrides = request.parameters}));
  } catch (const UsageError& error) {
    throw Refusal(Code::usage, error.what());
  } catch (const Error& error) {
    throw Refusal(Code::failed, error.what());
  }
}

}  // namespace

boost::json::object dry_run_report(const WorkflowFile& file, const Request& request,
                                   const AgentHost& host) {
  return inspect(file, request, [&](const Workflow& workflow) {
    request.files->check(workflow);
    // A dry run has no number in the history, so it must stay off the daemon's own board.
    RunBoard board;
    const auto claim = board.claim(RunBoard::key_of(workflow.folder(), workflow.name()), host.stop);
    const RunEnvironment environment{host.environment.home};
    const RunOptions options{
        .environment = environment, .trigger = trigger_of(*request.files), .files = request.files};
    return summary_json(dry_run_workflow(workflow, options, *claim));
  });
}

boost::json::object verification_report(const WorkflowFile& file, const Request& request,
                                        const AgentHost& host) {
  return inspect(file, request, [&](const Workflow& workflow) {
    Progress progress;
    return verification_json(
        verify_workflow(workflow, host.environment.home, Log::Console::none, host.stop, progress));
  });
}

}  // namespace millrace
