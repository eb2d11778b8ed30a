#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/runner/pass_closing.h"
#include "orchestrator/runner/run_context.h"
#include "orchestrator/staging/staging.h"

namespace millrace {

// Runs a workflow's tasks over its staging folder, a pass at a time, until no file is ready.
class StagingLoop {
 public:
  // Takes ownership of the folder for as long as it lives.
  explicit StagingLoop(RunContext& context);

  // Throws Error or Stopped. A pass that was cut short stays open for the next run.
  void drain();

 private:
  void run_rounds();
  std::vector<std::string> ready_names();
  void expect_files(const std::vector<std::string>& ready);
  void apply_strict_order(std::vector<Listing::Entry>& files);
  void check_min_files(std::int64_t files) const;
  bool resume(const std::vector<std::string>& ready);
  bool run_round(const std::vector<std::string>& ready);
  void run_pass(const OpenPass& planned);
  bool run_tasks(PassState& pass);
  std::string write_list(const Pass& pass) const;
  void finish_closing();
  void note_fates(PassState& pass);

  RunContext& context_;
  const StagingSettings& settings_;
  std::unique_ptr<Staging> staging_;
  std::unique_ptr<PassClosing> closing_;  // of the pass before
  std::size_t sessions_;                  // that load each file
  std::int64_t carried_files_ = 0;

  std::set<std::string> kept_;                  // dealt with, but not moved
  std::map<std::string, std::string> refused_;  // unreadable, with the reason
  std::int64_t dealt_with_ = 0;
  bool met_change_ = false;
  bool met_obstacle_ = false;  // some file was neither loaded nor a duplicate
};

}  // namespace millrace
