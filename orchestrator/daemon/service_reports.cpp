// The replies of Service: what a workflow, a run or a task has come to.
#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/daemon/service.h"
#include "orchestrator/state/record_json.h"

namespace millrace {
namespace {

namespace json = boost::json;

// The history knows only that a run has not ended.
std::string_view phase_of(const LiveRun& run) {
  if (run.stop.aborted()) return "aborting";
  if (run.stop.requested()) return "stopping";
  return run.admitted ? "running" : "waiting";
}

json::object workflow_json(const WorkflowFolder::Entry& entry) {
  const auto next = entry.agent ? entry.agent->next_start() : std::nullopt;
  return {{"folder", json_text(entry.workflow->folder())},
          {"workflow", json_text(entry.workflow->name())},
          {"scheduled", entry.agent && entry.agent->is_active()},
          {"next_start", json_text(next ? utc_timestamp(*next) : "")}};
}

}  // namespace

json::object Service::describe(const Subject& subject, std::int64_t run) {
  const Workflow& workflow = subject.workflow();
  json::object reply = workflow_json(subject.entry);
  reply["service_started_at"] = started_at_;
  const auto record = history_.run_of(workflow.folder(), workflow.name(),
                                      run != 0 ? std::optional(run) : std::nullopt);
  if (!record) {
    if (run != 0)
      throw Refusal(Code::no_data, fmt::format("{} has no run {}", workflow.name(), run));
    return reply;
  }
  json::object described = to_json(*record);
  host_.board.update([&](const RunBoard::Runs& runs) {
    // Until a run has left the board, starting the workflow again would be refused.
    for (const auto& live : runs) {
      if (live->id == record->id) described["status"] = phase_of(*live);
    }
  });
  reply["run"] = std::move(described);
  if (subject.task.empty()) return reply;
  auto task = history_.use([&](History& history) { return history.task(*record, subject.task); });
  const auto in_loop = std::ranges::find(workflow.tasks, subject.task, &TaskEntry::name);
  // With no file to load, the loop's tasks have done all that there was to do.
  if (!task && record->status == Status::succeeded && workflow.staging &&
      in_loop != workflow.tasks.end() && record->chosen_task.empty()) {
    task = {.name = in_loop->name,
            .type = in_loop->type,
            .status = Status::succeeded,
            .started_at = record->started_at,
            .ended_at = record->ended_at};
  }
  if (task) {
    task->past_tolerance = task->files.quarantined > workflow.tolerate.quarantined.value;
    reply["task"] = to_json(*task);
  }
  return reply;
}

json::object Service::describe_service() {
  json::array workflows;
  for (const WorkflowFolder::Entry& entry : folder_.entries()) {
    const Subject subject{entry};
    json::object described = describe(subject, 0);
    json::array sessions;
    host_.board.update([&](const RunBoard::Runs& runs) {
      for (const auto& live : runs) {
        if (live->key != subject.key()) continue;
        for (const TaskEntry* task : entry.workflow->all_tasks()) {
          if (task->task->is_session() && live->tasks.contains(task->name))
            sessions.push_back(json_text(task->name));
        }
      }
    });
    described["running_sessions"] = std::move(sessions);
    workflows.push_back(std::move(described));
  }
  return {{"service_started_at", started_at_}, {"workflows", std::move(workflows)}};
}

}  // namespace millrace
