#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "orchestrator/runner/run_context.h"
#include "orchestrator/staging/staging.h"

namespace millrace {

// Owns the staging folder, and assigns the names of each listing to passes. This class is for a
// run that has the folder to itself. A pass is known by its token.
class FileAssigner {
 public:
  explicit FileAssigner(Staging& staging) : staging_(staging) {}
  virtual ~FileAssigner() = default;

  virtual Listing list() { return staging_.list(); }
  // Starts a round: the names from list() that are ready, in order.
  void offer(const std::vector<std::string>& names) { offered_.assign(names.begin(), names.end()); }
  std::int64_t unassigned() const { return std::ssize(offered_); }
  // The next names. With `whole`, as many as `most`, however large their files. Empty if none is
  // free.
  virtual std::vector<std::string> assign(const std::string& token, std::size_t most, bool whole);

  // Waits until the pass's tasks may run. False if it must give way to earlier files instead.
  virtual bool await_turn(const std::string& /*token*/) { return true; }
  virtual void end_turn(const std::string& /*token*/) {}
  // May be called from any thread.
  virtual void record(const std::string& /*token*/, std::span<const FileRecord> /*files*/) {}
  virtual void release(const std::string& /*token*/) {}

  // Waits a little for the names that other workers have. True if it is worth listing again.
  virtual bool await_others() { return false; }
  // How many of the names that were offered they have seen to.
  virtual std::int64_t done_by_others() const { return 0; }

 protected:
  // NOLINTBEGIN(readability-identifier-naming): for the other assigner's use
  Staging& staging_;
  std::deque<std::string> offered_;
  // NOLINTEND(readability-identifier-naming)
};

// Acquires `staging`: with other workers if the run loads into PostgreSQL and moves files, and
// otherwise alone.
std::unique_ptr<FileAssigner> make_file_assigner(RunContext& context, Staging& staging, bool keep);

}  // namespace millrace
