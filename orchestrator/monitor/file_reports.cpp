#include "orchestrator/monitor/file_reports.h"

#include <fmt/core.h>

#include <boost/json/value.hpp>

#include "orchestrator/deliveries/ledger_files.h"
#include "orchestrator/monitor/web_message.h"
#include "orchestrator/state/record_json.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

namespace json = boost::json;

// A database that does not answer must not keep the history's records from the page.
constexpr Duration kLedgerPatience = std::chrono::seconds(10);

bool is_asked_for(const WorkflowState& state, const History::Filter& filter) {
  const Workflow& workflow = *state.entry.workflow;
  return state.backlog && filter.workflow.value_or(workflow.name()) == workflow.name() &&
         filter.folder.value_or(workflow.folder()) == workflow.folder();
}

std::optional<FileRecord> latest_record(History& history, const Workflow& workflow,
                                        const std::string& name) {
  const std::vector<FileRecord> files = history.files({.workflow = workflow.name(),
                                                       .folder = workflow.folder(),
                                                       .name = name,
                                                       .is_exact = true,
                                                       .limit = 1});
  return files.empty() ? std::nullopt : std::optional(files[0]);
}

std::string reason_to_wait(const WorkflowState& state, const Listing::Entry& file,
                           History& history) {
  if (file.awaits_marker) return "its marker file has not come";
  if (state.is_paused) return "the workflow is paused";
  const auto record = latest_record(history, *state.entry.workflow, as_utf8(file.name));
  if (record && record->fate == "waiting") return record->error;
  return state.setbacks.failed ? "the workflow is failing" : "";
}

// An empty list for any other word would look like an all-clear.
void require_recorded_status(const std::string& status) {
  const std::vector<std::string> known{"loaded",  "processed", "duplicate",  "quarantined",
                                       "refused", "waiting",   "unfinished", "unloaded"};
  if (std::ranges::count(known, status) > 0) return;
  throw WebError(400, fmt::format("`status` chooses by what a run has recorded: {}. To find lost "
                                  "files, verify the workflow",
                                  join(known, ", ")));
}

}  // namespace

json::array files_report(History::Filter filter, History& history, const DaemonParts& daemon) {
  if (filter.fate) require_recorded_status(*filter.fate);
  if (filter.search) filter.search = delivered_name(*filter.search);
  const StopFlag patience(&daemon.host.stop, kLedgerPatience);
  LedgerAccess access{daemon.host.environment.home, patience};
  for (const WorkflowFolder::Entry& entry : daemon.folder.entries())
    access.workflows.push_back(entry.workflow);
  std::vector<FileRecord> files = history.files(filter);
  correct_by_ledgers(files, access);
  add_from_ledgers(files, filter, access);
  return json_list(files);
}

json::array waiting_report(const std::vector<WorkflowState>& states, const History::Filter& filter,
                           History& history) {
  json::array files;
  for (const WorkflowState& state : states) {
    if (!is_asked_for(state, filter)) continue;
    const Workflow& workflow = *state.entry.workflow;
    for (const Listing::Entry& file : state.backlog->first_waiting) {
      if (std::ssize(files) == filter.limit) return files;
      files.push_back({{"name", json_text(file.name)},
                       {"workflow", json_text(workflow.name())},
                       {"folder", json_text(workflow.folder())},
                       {"reason", json_text(reason_to_wait(state, file, history))}});
    }
  }
  return files;
}

json::array quarantine_report(const std::vector<WorkflowState>& states,
                              const History::Filter& filter, History& history) {
  json::array files;
  for (const WorkflowState& state : states) {
    if (!is_asked_for(state, filter)) continue;
    const Workflow& workflow = *state.entry.workflow;
    for (const std::string& place : state.backlog->first_quarantined) {
      if (std::ssize(files) == filter.limit) return files;
      // The history hides secrets in a place, but not in the file's own name.
      const std::string name = name_below(place, workflow.staging->quarantine.path);
      Secrets secrets;
      secrets.add(workflow.secrets);
      secrets.spare(name);
      const std::string location = as_utf8(secrets.hide(place));
      const FileRecord file = history.quarantined_at(location).value_or(
          FileRecord{.name = name,
                     .fate = "quarantined",
                     .location = location,
                     .error = "this home has no record of it; the note beside it has the cause",
                     .workflow = workflow.name(),
                     .folder = workflow.folder()});
      const auto latest = latest_record(history, workflow, file.name);
      json::object report = to_json(file);
      report["has_later_load"] =
          file.number != 0 && latest && latest->number > file.number && latest->fate == "loaded";
      files.push_back(std::move(report));
    }
  }
  return files;
}

}  // namespace millrace
