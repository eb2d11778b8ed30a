// A workflow, read and checked.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/staging/staging_settings.h"
#include "tasks/core/task.h"

namespace millrace {

template <>
const std::vector<Alternative<Task>>& alternatives<Task>();

struct Workflow {
  static constexpr std::string_view kTitle = "workflow";
  void declare(Settings& settings);

  std::set<std::string> task_names() const;
  // The files that the workflow itself reads or writes.
  std::set<std::string> own_files() const;

  std::string name;
  std::string folder = "default";
  std::optional<StagingSettings> staging;
  std::vector<OneOf<Task>> setup;
  std::vector<OneOf<Task>> tasks;
  std::vector<OneOf<Task>> finish;

  std::string path;  // empty if it has no file
  Secrets secrets;
};

// Reads a workflow file and touches nothing. `overrides` replace its parameters' defaults.
// Throws UsageError with every error in the file.
Workflow read_workflow(const std::string& file,
                       const std::map<std::string, std::string>& overrides);

}  // namespace millrace
