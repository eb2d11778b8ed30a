#include "orchestrator/runner/task_links.h"

#include <algorithm>

namespace millrace {

bool TaskLinks::has_unfinished_need(std::size_t task) const {
  return std::ranges::any_of(tasks_[task].needs,
                             [&](std::size_t need) { return !nodes_[need].end; });
}

std::set<std::string> TaskLinks::failures_before(std::size_t task) const {
  if (tasks_[task].needs.empty()) return earlier_failures_;
  std::set<std::string> failures;
  for (const std::size_t need : tasks_[task].needs) {
    failures.insert(nodes_[need].blocks.begin(), nodes_[need].blocks.end());
  }
  return failures;
}

bool TaskLinks::asks_about(std::size_t task, const std::set<std::string>& failures) const {
  return std::ranges::any_of(tasks_[task].handles, [&](const std::string& name) {
    return name == "*" ? !failures.empty() : failures.contains(name);
  });
}

TaskLinks::Verdict TaskLinks::verdict(std::size_t task) const {
  const TaskEntry& entry = tasks_[task];
  const auto is_met = [&](std::size_t need) {
    const Node& node = nodes_[need];
    if (!node.end || !node.blocks.empty()) return false;
    return node.end == End::passed || entry.only_ordered || entry.handles.contains("*") ||
           entry.handles.contains(lower(tasks_[need].name));
  };
  if (!entry.needs_any && has_unfinished_need(task)) return Verdict::wait;
  const std::set<std::string> failures = failures_before(task);
  if (asks_about(task, failures)) return Verdict::start;
  if (entry.needs.empty()) return failures.empty() ? Verdict::start : Verdict::skip;
  if (entry.needs_any ? std::ranges::any_of(entry.needs, is_met)
                      : std::ranges::all_of(entry.needs, is_met)) {
    return Verdict::start;
  }
  return has_unfinished_need(task) ? Verdict::wait : Verdict::skip;
}

void TaskLinks::end(std::size_t task, End how) {
  Node& node = nodes_[task];
  node.end = how;
  // Tasks that need a handler belong to the handling; those that only follow it do not.
  if (how != End::passed || tasks_[task].only_ordered) node.blocks = failures_before(task);
  if (how == End::failed) node.blocks.insert(lower(tasks_[task].name));
}

}  // namespace millrace
