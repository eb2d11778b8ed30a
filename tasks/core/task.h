// The interface between the orchestrator and the tasks that it runs.
#pragma once

#include <atomic>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tasks/core/disk.h"
#include "tasks/core/log.h"
#include "tasks/core/outcome.h"
#include "tasks/core/redelivery.h"
#include "tasks/core/setting_types.h"
#include "tasks/core/stop.h"

namespace millrace {

class TargetPool;

// One turn of the staging loop, as a task sees it.
struct Pass {
  std::string token;  // stays the same when a later run resumes the pass
  std::string list_path;
  std::vector<std::shared_ptr<const Delivery>> files;  // in order; less those already refused
  Duplicates duplicates = Duplicates::name;
  Redelivery redelivery = Redelivery::append;
  bool strict = false;
};

// Counts for the progress line, which reads them from another thread.
struct Progress {
  std::atomic<std::int64_t> files_expected{0};
  std::atomic<std::int64_t> files_done{0};
  std::atomic<std::int64_t> files_begun{0};  // those whose size is in bytes_begun
  std::atomic<std::int64_t> bytes_begun{0};
  std::atomic<std::int64_t> bytes_done{0};
  std::atomic<std::int64_t> rows{0};
};

struct TaskContext {
  Disk& disk;
  TargetPool& targets;
  Log& log;
  const StopFlag& stop;
  Progress& progress;

  const std::string& workflow;
  const std::string& task;
  const std::set<std::string>& task_names;  // of the whole workflow
  const std::string& run_token;
  const Pass* pass;  // null outside the loop
};

struct TableNode {
  std::string name;
  std::string parent;
};

// What a task did. It holds only what is durable, also when the task then fails.
struct TaskReport {
  std::string database;
  std::vector<TableNode> tables;
  std::vector<Outcome> pass_files;
  std::vector<Outcome> other_files;  // from `file:` and `list:`
};

// How a task relates to the files of a pass.
enum class PassUse { none, loads };

class Task {
 public:
  static constexpr std::string_view kTitle = "task";

  virtual ~Task() = default;
  void declare(Settings& settings) {
    settings.required("name", name, "Unique within the workflow.");
    declare_own(settings);
  }

  virtual PassUse pass_use() const { return PassUse::none; }
  // Files that the task itself reads or writes, and that staging must therefore never take.
  virtual std::vector<std::string> own_files() const { return {}; }

  // Throws Error if the task fails, and Stopped if it was asked to stop.
  virtual void run(const TaskContext& context, TaskReport& report) const = 0;

  std::string name;

 protected:
  virtual void declare_own(Settings& settings) = 0;
};

}  // namespace millrace
