#include "orchestrator/monitor/problems.h"

#include <fmt/core.h>

#include <algorithm>

namespace millrace {
namespace {

Problem problem_of(const RunRecord& run) {
  const std::string what = mends(run.trigger) ? std::string(word_for(run.trigger)) : "run";
  if (run.status == Status::failed)
    return {Problem::Kind::failing, fmt::format("The {} failed: {}", what, run.error), run.id};
  return {Problem::Kind::killed,
          fmt::format("The {} was cut short, by a kill or by a shutdown of the daemon.", what),
          run.id};
}

void add_failures(const WorkflowState& state, std::vector<Problem>& problems) {
  const History::Setbacks& setbacks = state.setbacks;
  for (const auto* run : {&setbacks.failed, &setbacks.interrupted, &setbacks.unfinished_mend}) {
    if (*run) problems.push_back(problem_of(**run));
  }
  // An agent that cannot list the folders has the same complaint, and one is enough.
  const Agent::Complaint complaint = state.entry.agent->complaint();
  if (!state.problem.empty()) {
    problems.push_back({Problem::Kind::failing, "Its folders cannot be listed: " + state.problem});
  } else if (!complaint.text.empty() && state.last_success < complaint.since) {
    problems.push_back({Problem::Kind::failing, "It cannot start: " + complaint.text});
  }
}

}  // namespace

std::vector<Problem> open_problems(const WorkflowState& state) {
  std::vector<Problem> problems;
  add_failures(state, problems);
  if (state.is_late)
    problems.push_back({Problem::Kind::late, "No new file was loaded by its deadline."});
  if (!state.entry.edit_error.empty()) {
    problems.push_back(
        {Problem::Kind::invalid,
         "Its file is not valid, so its last good version runs.\n" + state.entry.edit_error});
  }
  if (state.backlog && state.backlog->quarantined > 0) {
    problems.push_back(
        {Problem::Kind::quarantine,
         fmt::format("Its quarantine has {}.", counted(state.backlog->quarantined, "file"))});
  }
  if (const OpenRejects& rejects = state.rejects; rejects.rows > 0) {
    const std::string others =
        rejects.files > 1 ? " and " + counted(rejects.files - 1, "other file") : "";
    problems.push_back(
        {Problem::Kind::rejects,
         fmt::format("{} of {}{} went into the table {}.", counted(rejects.rows, "rejected row"),
                     rejects.name, others, rejects.table),
         rejects.run});
  }
  if (state.is_paused) problems.push_back({Problem::Kind::paused, "It does not start by itself."});
  std::ranges::stable_sort(problems, {}, &Problem::kind);
  return problems;
}

}  // namespace millrace
