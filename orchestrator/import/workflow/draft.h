#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "orchestrator/import/export/repository.h"
#include "orchestrator/import/output/tables.h"
#include "orchestrator/import/site.h"

namespace millrace::importing {

// One try at a workflow's file. A task that has been refused becomes one that fails.
struct Draft {
  Draft(const Options& options, Element workflow) : site(options, workflow) {}

  Yaml document;
  std::vector<std::string> owners;  // for each of its tasks, PowerCenter's that it is part of
  Site site;
  Tables tables;
  WorkflowReport report;
  bool has_refusals = false;  // also in its worklets

  // The reusable sessions that it runs, and the mappings of all its sessions, whether an export has
  // those or not. Each is given by its folder and name.
  std::vector<std::pair<std::string, std::string>> sessions;
  std::vector<std::pair<std::string, std::string>> mappings;
};

// A worklet that has been imported into a file of its own.
struct WorkletFile {
  std::string file;
  const Draft& draft;
};

struct DraftRequest {
  const Repository& repository;
  // A WORKFLOW or WORKLET; or a SESSION or MAPPING that none has, which gets a workflow of its own.
  Element workflow;
  std::string name;
  // Imports the worklet for the task of that name.
  std::function<WorkletFile(Element worklet, const std::string& task)> import_worklet;
};

// The reason for each task that cannot be imported, by PowerCenter's name for it. That for an empty
// name is about the whole workflow.
using Refusals = std::map<std::string, std::string>;

// Adds to `refusals`. The draft is then of no use, since it may have parts of what was refused.
void write_draft(const DraftRequest& request, Refusals& refusals, Draft& draft);

}  // namespace millrace::importing
