#pragma once

#include <set>
#include <string>
#include <vector>

#include "orchestrator/workflow/task_entry.h"

namespace millrace {

// Decides from what has ended which tasks of a list may start. It runs nothing.
//
// A failure blocks everything that comes after it, except a task whose `when` asks about that
// failure. A skipped task skips those that need it, but not those that merely follow it in a list.
class TaskLinks {
 public:
  enum class End { passed, skipped, failed };
  enum class Verdict { wait, start, skip };

  // `failures` are those of earlier lists. Borrows `tasks`.
  TaskLinks(const std::vector<TaskEntry>& tasks, std::set<std::string> failures)
      : tasks_(tasks), earlier_failures_(std::move(failures)), nodes_(tasks.size()) {}

  // `start` is still subject to the task's `when`.
  Verdict verdict(std::size_t task) const;
  bool has_unfinished_need(std::size_t task) const;
  void end(std::size_t task, End how);

 private:
  struct Node {
    std::optional<End> end;
    std::set<std::string> blocks;  // the failures that it passes on
  };

  std::set<std::string> failures_before(std::size_t task) const;
  bool asks_about(std::size_t task, const std::set<std::string>& failures) const;

  const std::vector<TaskEntry>& tasks_;
  std::set<std::string> earlier_failures_;
  std::vector<Node> nodes_;
};

}  // namespace millrace
