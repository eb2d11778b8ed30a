// The interface between the orchestrator and the tasks that it runs.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tasks/interface/flow.h"
#include "tasks/interface/outcome.h"
#include "tasks/interface/redelivery.h"
#include "tasks/interface/stand_ins.h"
#include "tasks/interface/task_rules.h"
#include "tasks/rows/mapped_columns.h"
#include "tasks/system/disk.h"
#include "tasks/system/log.h"
#include "tasks/system/stop.h"

namespace millrace {

class Catalogue;
class SinkPool;
struct DatabaseSetting;
struct DecryptionSettings;
struct ExistingTable;
struct Preview;
struct SqlSetting;

// One turn of the staging loop, as a task sees it.
struct Pass {
  std::string token;  // stays the same when a later run resumes the pass
  std::int64_t number = 0;
  std::string list_path;
  std::vector<std::shared_ptr<const Delivery>> files;  // in order; less those already refused
  Duplicates duplicates = Duplicates::name;
  std::optional<Redelivery> redelivery;
  bool strict = false;
  std::shared_ptr<const Delivery> only_file;  // if it began with one, refused or not
  bool replays = false;                       // so each session commits once
  int depth = 0;  // above 0 if it runs inside another pass's transaction, to bring rows back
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
  SinkPool& sinks;
  Log& log;
  const StopFlag& stop;
  Progress& progress;
  Flow& flow;

  const std::string& workflow;
  const std::string& task;
  const std::set<std::string>& task_names;  // of the whole workflow
  const std::string& run_token;
  const std::string& since_success_token;  // the same for all runs until one succeeds
  const Pass* pass;                        // null outside the loop
  std::int64_t run_id = 0;
  bool full_load = false;  // delta loads are to read everything again
  // What the workflow's `sql` tasks run before this task, and after it.
  std::vector<const SqlSetting*> sql_before;
  std::vector<const SqlSetting*> sql_after;
  bool follows_command = false;             // and no other command follows it
  Preview* preview = nullptr;               // set: a session only fills this
  std::string parameters;                   // as in Provenance
  bool is_dry_run = false;                  // so nothing is stored, not even a log
  const DecryptionSettings* pgp = nullptr;  // those of staging or of the command line, if any
  std::string folder;                       // the workflow's, as pmcmd names it
  std::string home;                         // the folder that has the history
  StandIns* stand_ins = nullptr;            // in a test, and in a dry run of all the tasks
};

struct TableNode {
  std::string name;
  std::string parent;
};

// What a task did. It holds only what is durable, also when the task then fails.
struct TaskReport {
  template <typename Action>
  void each_outcome(const Action& action) {
    for (Outcome& outcome : pass_files) action(outcome);
    for (Outcome& outcome : other_files) action(outcome);
  }
  template <typename Action>
  void each_outcome(const Action& action) const {
    for (const Outcome& outcome : pass_files) action(outcome);
    for (const Outcome& outcome : other_files) action(outcome);
  }

  std::shared_ptr<const DatabaseSetting> database;
  std::vector<TableNode> tables;
  std::vector<Outcome> pass_files;   // `untouched` for those that none of its steps takes
  std::vector<Outcome> other_files;  // from `file:` and `list:`
  StepCounts steps;
  MappedColumns mapped_columns;
  std::vector<std::string> files_written;
  std::string parameters;  // as in TaskContext
  std::string rejects_table;
  bool tolerates_rejects = false;  // so they leave the exit code as it is

  // It has done nothing but change a variable, which its own settings may use.
  bool must_start_again = false;
  int error_code = 0;             // a command's exit code
  std::optional<bool> condition;  // a decision's result
};

// How a task relates to the files of a pass.
enum class PassUse {
  none,
  loads,    // it reads them, and reports on each
  handles,  // it may do anything with them, and its success speaks for all
};

// What a task refers to, for the checks that need the whole workflow.
struct TaskReferences {
  struct Expression {
    std::optional<Verbatim> source;    // empty where only `variable` is to be checked
    std::optional<Verbatim> variable;  // empty for a condition
  };

  // A query that would add the same rows on each run, unless one of these variables moves on.
  struct Watermark {
    Position at;
    std::vector<std::string> variables;
  };

  std::vector<std::string> files;  // that it reads or writes, so staging must never take them
  const DatabaseSetting* database = nullptr;  // that a session loads into; lives with the task
  std::vector<Expression> expressions;
  std::optional<std::string> workflow;
  std::optional<Verbatim> script;  // for a shell, which gets its values from the environment
  std::vector<std::string> steps;
  std::vector<std::string> patterns;  // by which those choose files and members
  bool spans_run = false;             // some step has `scope: run`
  bool replaces_table = false;        // once in a run
  bool may_empty_table = false;       // by its SQL, each time that it runs
  bool only_appends = false;          // its result does not depend on the order of files
  std::vector<Watermark> watermarks;
  bool sets_variables = false;  // in its steps
  bool publishes_files = false;
  bool refuses_file = false;  // a command may, by its exit code
  // What a session does that removing a file's rows does not undo, such as "has post_sql".
  std::string lasting_effect;
  bool mixes_files = false;      // some row stands for rows of several files
  bool has_row_actions = false;  // so each file builds on those before it
  bool reads_own_rows = false;   // likewise: a query reads a table that it writes
  bool nests_keys = false;       // a table with a key lies below another
  // The tables that it declares, in lower case; those with a key; and those that it empties, or
  // whose rows go elsewhere.
  std::set<std::string> tables;
  std::set<std::string> keyed_tables;
  std::set<std::string> passing_tables;
  // Those without lineage that would get a file's rows twice if it were loaded again.
  std::set<std::string> untraceable_tables;
  // These two are a session's, and live with the task.
  std::vector<const SqlSetting*> sql;
  const std::vector<Named<ExistingTable>>* existing_tables = nullptr;
};

class Task {
 public:
  static constexpr std::string_view kTitle = "task";

  virtual ~Task() = default;
  void declare(Settings& settings) {
    rules.declare(settings);
    declare_own(settings);
  }

  virtual PassUse pass_use() const { return PassUse::none; }
  virtual TaskReferences references() const { return {}; }
  // That of an `sql` task.
  virtual const SqlSetting* sql() const { return nullptr; }
  // True if the ledger already keeps a second run of it from doing anything twice.
  virtual bool is_session() const { return false; }
  // For a session: false if it is sure from the name that none of its steps reads this.
  virtual bool takes(const OfferedFile& /*offered*/) const { return false; }
  // For a session: the tables that it writes, as far as its settings and the catalogue tell them.
  virtual std::vector<TableSpec> tables(Catalogue& /*catalogue*/,
                                        const SettingsContext& /*names*/) const {
    return {};
  }
  // True if it changes nothing but databases and variables, or else heeds TaskContext::stand_ins. A
  // dry run or a test skips any other.
  virtual bool can_rehearse() const { return false; }

  // Throws Error if the task fails, and Stopped if it was asked to stop.
  virtual void run(const TaskContext& context, TaskReport& report) const = 0;
  // For a task that `publishes_files`: publishes those that an earlier run has committed and left.
  // It is called outside any pass, also in a run that has nothing for the task. Throws as run().
  virtual void publish_leftovers(const TaskContext& /*context*/, TaskReport& /*report*/) const {}

  TaskRules rules;

 protected:
  virtual void declare_own(Settings& settings) = 0;
};

}  // namespace millrace
