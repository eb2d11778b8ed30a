#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/state/home.h"
#include "orchestrator/state/records.h"

namespace millrace {

// Answers questions about past and present runs. Not thread-safe. In a home that has no history
// yet, it keeps nothing unless it is told to create one.
class History {
 public:
  enum class Create { no, yes };
  explicit History(const Home& home, Create create = Create::no);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  struct Filter {
    std::optional<std::string> workflow;
    std::optional<std::string> folder;
    std::optional<std::string> instance;  // runs only
    std::optional<std::string> status;    // likewise
    std::optional<std::int64_t> parent;   // likewise
    std::optional<std::int64_t> run;
    // These five are for files.
    std::optional<std::string> name;    // a name, a name in any subfolder, or a pattern
    bool is_exact = false;              // `name` is only a name, which an index finds at once
    std::optional<std::string> search;  // part of a name, in any case
    std::optional<std::string> fate;
    std::optional<Time> around;          // within two days
    std::optional<std::int64_t> before;  // only those with a lower number
    std::int64_t limit = 20;
  };

  struct Landmarks {
    std::optional<Time> last_load;     // of a new file
    std::optional<Time> last_success;  // of the workflow's own work, and not of a replay
    std::optional<Time> first_alert;   // of a missed deadline
    std::optional<Time> last_alert;
  };

  // The runs that went wrong, and that no later run has made good.
  struct Setbacks {
    std::optional<RunRecord> failed;
    std::optional<RunRecord> interrupted;
    std::optional<RunRecord> unfinished_mend;  // a replay or its kin that failed or was killed
  };

  // A pass that has begun and not ended, with the latest run that had it.
  struct UnfinishedPass {
    std::string token;
    std::vector<std::string> names;
    FileRecord model;  // has what the records of all its files would share
  };

  struct Hour {
    std::string start;
    FileTally files;
    std::int64_t rows = 0;
  };

  // Newest first. A run whose process is gone is given as interrupted, and as having ended when it
  // last wrote to its log.
  std::vector<RunRecord> runs(const Filter& filter);
  std::vector<FileRecord> files(const Filter& filter);
  // The latest record of a file that went to this place in a quarantine.
  std::optional<FileRecord> quarantined_at(const std::string& location);
  // Newest first. Heeds the filter's workflow, folder and run, and its name or search.
  std::vector<UnfinishedPass> unfinished_passes(const Filter& filter);
  // The latest run that did the workflow's own work: no replay or its kin, and no deadline's alert.
  std::optional<RunRecord> latest_work(const std::string& folder, const std::string& workflow);
  Setbacks setbacks(const std::string& folder, const std::string& workflow);
  OpenRejects open_rejects(const std::string& folder, const std::string& workflow);
  // From now on they are not open, although their rows stay where they are.
  void dismiss_rejects(const std::string& folder, const std::string& workflow);
  // In the order in which they started.
  std::vector<TaskRecord> tasks(const RunRecord& run, std::int64_t latest = 1'000'000'000);
  Landmarks landmarks(const std::string& folder, const std::string& workflow);
  // Of the runs that started in each hour. A workflow that ran as a task counts in its parent.
  std::vector<Hour> throughput(Time since);
  std::vector<TableRecord> tables(const std::string& folder, const std::string& workflow);
  // All that runs have loaded into.
  std::vector<std::string> databases();
  // The folder and the name of each workflow that has loaded into any.
  std::vector<std::pair<std::string, std::string>> loading_workflows();

  // One task over all passes of the run.
  std::optional<TaskRecord> task(const RunRecord& run, const std::string& name);

  // Whether the daemon is to leave a workflow alone until it is asked to start it.
  bool is_unscheduled(const std::string& folder, const std::string& workflow);
  void set_unscheduled(const std::string& folder, const std::string& workflow, bool unscheduled);

  // Removes the runs that ended before `cutoff`, with their files' records and their logs. Each
  // workflow's latest run stays, since pmcmd reports on it and may recover it. So does a run that
  // succeeded, until the workflow's own work has succeeded again:
  // RunRecorder::since_success_token() names it, and with another token a run would repeat what a
  // failed one has done already.
  void forget_before(Time cutoff);

 private:
  std::vector<FileRecord> search_files(const Filter& filter);
  void mark_if_dead(RunRecord& run);

  const Home& home_;
  std::unique_ptr<sqlite::Database> state_;
};

}  // namespace millrace
