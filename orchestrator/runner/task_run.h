#pragma once

#include <optional>
#include <vector>

#include "orchestrator/runner/run_context.h"

namespace millrace {

struct TaskResult {
  TaskRecord record;
  TaskReport report;
  std::vector<RunSummary> children;  // the workflows that it ran
};

// Runs one task to its end, with its retries and its timeout. May be called on any thread, and
// reports every failure in the result.
TaskResult run_task(RunContext& context, const TaskEntry& entry, const std::optional<Pass>& pass,
                    TaskRecord record);

}  // namespace millrace
