#include "orchestrator/monitor/reports.h"

#include <algorithm>
#include <boost/json/value.hpp>

#include "orchestrator/monitor/problems.h"
#include "orchestrator/state/record_json.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

namespace json = boost::json;

constexpr std::int64_t kMostTaskRecords = 1000;

json::value json_time(const std::optional<Time>& time) {
  return json_text(time ? utc_timestamp(*time) : "");
}

// A default may be a secret, so only the names are told.
json::array parameters_of(const Workflow& workflow) {
  json::array parameters;
  for (const Parameter& parameter : workflow.definitions.parameters)
    parameters.push_back(
        {{"name", json_text(parameter.name)}, {"has_default", parameter.fallback.has_value()}});
  return parameters;
}

json::array problems_report(const WorkflowState& state) {
  json::array problems;
  for (const Problem& problem : open_problems(state)) {
    problems.push_back({{"kind", problem.word()},
                        {"text", json_text(problem.text)},
                        {"run", problem.run != 0 ? json::value(problem.run) : json::value()}});
  }
  return problems;
}

json::array recent_runs_report(const std::vector<RunRecord>& runs) {
  json::array briefs;
  for (const RunRecord& run : runs)
    briefs.push_back({{"run", run.id}, {"outcome", run.outcome()}, {"started_at", run.started_at}});
  return briefs;
}

json::object workflow_report(const WorkflowState& state) {
  const Workflow& workflow = *state.entry.workflow;
  const auto& agent = state.entry.agent;
  const auto& backlog = state.backlog;
  return {{"workflow", json_text(workflow.name())},
          {"folder", json_text(workflow.folder())},
          {"staging",
           json_text(workflow.staging ? workflow.secrets.hide(workflow.staging->path.path) : "")},
          {"watched", workflow.is_watched()},
          {"paused", state.is_paused},
          {"scheduled", workflow.schedule.has_value()},
          {"next_start", json_time(agent ? agent->next_start() : std::nullopt)},
          {"late", state.is_late},
          {"last_load", json_time(state.last_load)},
          {"run", state.recent_runs.empty() ? json::value() : to_json(state.recent_runs[0])},
          {"recent_runs", recent_runs_report(state.recent_runs)},
          {"recoverable", state.recoverable ? to_json(*state.recoverable) : json::value()},
          {"problems", problems_report(state)},
          {"waiting", backlog ? json::value(backlog->waiting) : json::value()},
          {"oldest_waiting", json_time(backlog ? backlog->oldest : std::nullopt)},
          {"quarantined", backlog ? json::value(backlog->quarantined) : json::value()},
          {"problem", json_text(state.problem)},
          {"parameters", parameters_of(workflow)},
          {"replay_hazard", json_text(workflow.staging ? replay_hazard(workflow) : "")},
          {"unload_hazard", json_text(session_hazard(workflow))},
          {"loads_files",
           workflow.staging && std::ranges::any_of(workflow.tasks, &TaskEntry::loads_pass)}};
}

// A task of the loop has no status until the run's latest pass has come to it.
json::value status_in(const std::vector<TaskRecord>& tasks, const std::string& name) {
  const auto latest = std::ranges::find(tasks.rbegin(), tasks.rend(), name, &TaskRecord::name);
  if (latest == tasks.rend()) return nullptr;
  const bool is_outdated =
      latest->pass != 0 && std::any_of(tasks.rbegin(), latest, [&](const TaskRecord& later) {
        return later.pass > latest->pass;
      });
  return is_outdated ? json::value() : json::value(word_for(latest->status));
}

}  // namespace

json::object workflows_report(const std::vector<WorkflowState>& states, const DaemonParts& daemon) {
  json::array workflows;
  for (const WorkflowState& state : states) workflows.push_back(workflow_report(state));
  json::array invalid;
  json::object errors;
  for (const auto& [file, error] : daemon.folder.unused_files()) {
    invalid.push_back(json_text(file));
    errors[as_utf8(file)] = json_text(error);
  }
  return {{"host", json_text(host_name())},
          {"workflows", std::move(workflows)},
          {"invalid_files", std::move(invalid)},
          {"file_errors", std::move(errors)}};
}

json::array graph_report(const Workflow& workflow, const std::vector<TaskRecord>& tasks) {
  json::array graph;
  for (const auto& [name, list] : {std::pair{"setup", &workflow.setup},
                                   {"tasks", &workflow.tasks},
                                   {"finish", &workflow.finish},
                                   {"on_quarantine", &workflow.on_quarantine},
                                   {"on_failure", &workflow.on_failure},
                                   {"on_late", &workflow.on_late}}) {
    for (const TaskEntry& entry : *list) {
      json::array needs;
      for (const std::size_t need : entry.needs) needs.push_back(json_text((*list)[need].name));
      graph.push_back({{"name", json_text(entry.name)},
                       {"type", entry.type},
                       {"list", name},
                       {"needs", needs},
                       {"status", status_in(tasks, entry.name)}});
    }
  }
  return graph;
}

json::array throughput_report(History& history) {
  json::array hours;
  for (const History::Hour& hour : history.throughput(now() - std::chrono::hours(23)))
    hours.push_back({{"hour", hour.start},
                     {"loaded", hour.files.loaded},
                     {"quarantined", hour.files.quarantined},
                     {"rows", hour.rows}});
  return hours;
}

json::object run_report(const RunRecord& run, History& history, const DaemonParts& daemon) {
  json::object report = to_json(run);
  const std::vector<TaskRecord> tasks = history.tasks(run, kMostTaskRecords);
  report["tasks"] = json_list(tasks);
  report["has_earlier_tasks"] = std::ssize(tasks) == kMostTaskRecords;
  report["graph"] = json::array();
  for (const WorkflowFolder::Entry& entry : daemon.folder.entries()) {
    if (entry.workflow->name() == run.workflow && entry.workflow->folder() == run.folder)
      report["graph"] = graph_report(*entry.workflow, tasks);
  }
  report["progress"] = nullptr;
  daemon.host.board.update([&](const RunBoard::Runs& runs) {
    for (const auto& live : runs) {
      if (live->id != run.id) continue;
      report["progress"] = {{"files_done", live->progress.files_done.load()},
                            {"files_expected", live->progress.files_expected.load()},
                            {"rows", live->progress.rows.load()}};
    }
  });
  return report;
}

}  // namespace millrace
