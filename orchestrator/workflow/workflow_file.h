#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "orchestrator/workflow/workflow.h"

namespace millrace {

// By the ending of its name.
bool is_workflow_file(const std::string& name);

// A parameter that the run needs has no value.
class ParameterMissing : public UsageError {
 public:
  using UsageError::UsageError;
};

// What whoever starts a run adds to its workflow file.
struct StartValues {
  // Takes the place of an earlier value for that name, however that was spelled.
  void set_override(const std::string& name, std::string value);

  std::map<std::string, std::string> overrides;

  // In place of the workflow's `parameter_file`. The path is substituted like a setting, and is
  // only a name for messages if the text comes with it.
  std::optional<std::string> parameter_path;
  std::optional<std::string> parameter_text;

  std::string service = "millrace";
  std::string instance;
  std::optional<Duration> settle;         // in place of that of `staging`
  std::optional<DecryptionSettings> pgp;  // likewise, setting by setting
  Relocation* relocation = nullptr;       // for a test; it must outlive the workflow
  // If set, it is told of each file of connections before that is read.
  std::function<void(const std::string& path)> before_reading;

  // From the workflow that starts this one as a task:
  std::shared_ptr<const ParameterFile> inherited_file;
  std::vector<std::string> inherited_headings;
  std::vector<std::string> worklet_headings;
};

// The text of a workflow file, which can be read many times. Reading touches nothing.
class WorkflowFile {
 public:
  // Throws UsageError if the file cannot be read.
  explicit WorkflowFile(std::string file);
  // For a text that has not been saved as `file` yet.
  WorkflowFile(std::string file, std::string text);

  // Throws UsageError with every error, or its subclasses for missing parameters.
  Workflow read(const StartValues& values) const;
  // The same, but a value that a start could still supply may be missing. The result may then
  // hold kNotKnownYet, and is not for running.
  Workflow check(const StartValues& values = {}) const;

  // As read(), but a value may be missing unless it says where the files or the databases are. The
  // deliveries remember the others.
  Workflow read_for_past_deliveries(const StartValues& values) const;

  // Only its `tests`, since the rest may need the values that those give. Throws UsageError.
  std::vector<WorkflowTest> tests() const;

  // True if it is no workflow, but a file of connections that workflows share.
  bool has_only_connections() const;

  const std::string& path() const { return path_; }

 private:
  class Reading;

  std::string shown_;
  std::string path_;
  std::string text_;
};

}  // namespace millrace
