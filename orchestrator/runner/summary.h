// What a run did, for the closing summary.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/state/records.h"
#include "tasks/interface/task.h"
#include "tasks/system/secrets.h"
#include "tasks/targets/table_image.h"

namespace millrace {

class Staging;

struct FileRemark {
  std::string name;
  std::string reason;
  std::string location;  // if it was moved
  std::string path;      // if it was refused where it lies
  Fault fault;
};

struct DatabaseSummary {
  std::vector<TableNode> tables;
  RowCounts rows;  // added by this run

  void add(const std::vector<TableNode>& more);
};

// A version of a file that a run has looked at and left in staging.
struct Leftover {
  // True if `name` is still this version, which was left until it has settled, and has not yet.
  bool still_waits(const std::string& name, Staging& staging) const;

  std::string stamp;
  bool until_settled = false;
  std::optional<Time> until;  // then a run should try it again, changed or not
  bool is_untaken = false;    // no step takes it, so with `strict` nothing waits behind it
};

struct TaskTally {
  std::string name;
  std::map<Status, std::int64_t> ends;
};

struct RunSummary {
  RunRecord run;
  Secrets secrets;  // to hide when the rest is shown
  double seconds = 0;
  bool dry_run = false;
  bool has_loop = false;
  bool some_task_failed = false;
  bool moves_files = false;
  std::vector<TaskTally> tasks;
  std::map<std::string, Leftover> leftovers;

  std::int64_t bytes = 0;
  std::int64_t processed = 0;  // of those loaded: by commands alone
  std::int64_t resumed = 0;
  std::int64_t reused_names = 0;
  std::int64_t replaced = 0;
  std::int64_t held = 0;  // by `strict`
  std::string held_behind;
  bool held_by_quarantine = false;
  std::int64_t held_in_children = 0;  // behind a file in a child workflow's quarantine

  std::vector<FileRemark> quarantined;
  // The paths of the files that were loaded, or found to be duplicates, where they lie.
  std::vector<std::pair<std::string, Fate>> read_in_place;
  std::set<std::string> loaded_by_path;  // those of a pass's own files, until the pass counts them
  std::map<std::string, std::string> waiting;  // name and reason
  std::map<std::string, Time> too_young;  // those that wait for no other reason, and until when
  std::vector<FileRemark> ignored;
  std::set<std::string> untaken;  // the files that staging offers, and no step takes

  std::map<std::string, DatabaseSummary> databases;
  std::map<std::string, StepCounts> steps;  // by session
  std::int64_t rejected = 0;
  std::int64_t tolerated = 0;  // of those, by sessions whose rejects leave the exit code alone
  std::set<std::string> rejects_tables;  // that have got others than those, in lower case
  std::vector<std::string> files_written;
  std::set<std::string> left_out;
  MappedColumns mapped_columns;
  // By version of an archive: the members that its first session left out.
  std::map<std::string, std::set<std::string>> unread_members;
  std::vector<FileRemark> decisions;  // of the readers, in a dry run
  Overwrites overwrites;
  RowCounts unloaded;
  std::int64_t unloaded_files = 0;
  std::vector<std::string> given_up;  // the files that a rebuild was told to go without
  std::int64_t layout_changes = 0;
  std::vector<LayoutChange> moves;
  std::vector<std::string> pruned;  // places
  std::int64_t pruned_bytes = 0;
  std::vector<FileRemark> unpruned;  // old enough, but kept for this reason
  // These two are from dry_run_workflow().
  std::optional<std::vector<RowChanges>> row_changes;
  std::vector<std::string> tasks_left_out;

  // Adds a task's rows and remarks. Files are counted apart, once all sessions have had them.
  void add(const TaskRecord& task, const TaskReport& report);
  // Takes the rows that the task only found in the ledger out of the run's totals again, as far as
  // an earlier run's record of it has counted them.
  void leave_out_counted(const TaskReport& report, const TaskRecord& earlier);
  // Whether files wait that only mending a quarantined one will release.
  bool has_files_behind_quarantine() const {
    return (held > 0 && held_by_quarantine) || held_in_children > 0;
  }
  void add_left_out(const Outcome& outcome);
  // The mapped columns that no row had a value for, each with its path, and with the nearest one
  // that the files have and the mapping leaves out.
  std::vector<FileRemark> empty_columns() const;
  // Adds what a workflow did that ran as a task.
  void add(const RunSummary& child);
  // Counts a file that has been dealt with for good.
  void count(const Outcome& outcome, const std::string& location);

  int exit_code() const;
};

// The rows that a task added, by table.
RowCounts rows_of(const TaskReport& report);
FileTally tally_of(const TaskReport& report);

// `moved`: a bad file went to the quarantine.
FileRecord file_record(const Outcome& outcome, const std::string& location, bool moved);

}  // namespace millrace
