#include "orchestrator/state/history.h"

#include <fmt/core.h>

#include <set>

#include "orchestrator/state/name_search.h"
#include "orchestrator/state/record_json.h"
#include "orchestrator/state/run_conditions.h"
#include "orchestrator/state/task_rows.h"

namespace millrace {
namespace {

// The number of the workflow's latest run after `after` that meets the condition, or 0.
std::int64_t latest_id(sqlite::Database& state, const std::string& folder,
                       const std::string& workflow, const std::string& condition,
                       std::int64_t after = 0) {
  return state
      .integer("SELECT id FROM runs WHERE workflow = ?1 AND folder = ?2 AND id > ?3 AND " +
                   condition + " ORDER BY id DESC LIMIT 1",
               workflow, folder, after)
      .value_or(0);
}

std::optional<RunRecord> run_numbered(History& history, std::int64_t id) {
  if (id == 0) return std::nullopt;
  const std::vector<RunRecord> runs = history.runs({.run = id});
  return runs.empty() ? std::nullopt : std::optional(runs[0]);
}

}  // namespace

History::History(const Home& home, Create create)
    : home_(home),
      state_(create == Create::yes || home.has_state() ? home.open_state() : open_scratch_state()) {
}

History::~History() = default;

std::vector<RunRecord> History::runs(const Filter& filter) {
  // Spelled out, because SQLite uses no index for "?1 IS NULL OR ...".
  const std::string condition = fmt::format(
      "{} AND {} AND {} AND {} AND (?5 IS NULL OR instance = ?5) AND id < ?6 AND (?8 IS NULL OR "
      "status = ?8)",
      filter.workflow ? "workflow = ?1" : "1", filter.run ? "id = ?2" : "1",
      filter.folder ? "folder = ?3" : "1", filter.parent ? "parent_id = ?7" : "1");
  std::vector<RunRecord> runs;
  for (auto& row = state_->query(
           "SELECT id, workflow, folder, staging, status, started_at, ended_at, passes, "
           "files_loaded, files_duplicate, files_quarantined, row_count, error, started_by, user, "
           "instance, parameter_path, had_overrides, past_tolerance, chosen_task, and_later, "
           "parameter_hash, parameters, rows_rejected, files_released, parent_id FROM runs WHERE " +
               condition + " ORDER BY id DESC LIMIT ?4",
           filter.workflow, filter.run, filter.folder, filter.limit, filter.instance,
           filter.before.value_or(INT64_MAX), filter.parent, filter.status);
       row.next();) {
    runs.push_back({.id = row.integer(0),
                    .workflow = row.text(1),
                    .folder = row.text(2),
                    .staging = row.text(3),
                    .status = status_from(row.text(4)),
                    .started_at = row.text(5),
                    .ended_at = row.text(6),
                    .passes = row.integer(7),
                    .files = {row.integer(8), row.integer(9), row.integer(10)},
                    .rows = row.integer(11),
                    .rejected = row.integer(23),
                    .released = row.integer(24),
                    .error = row.text(12),
                    .log_path = home_.run_file(row.integer(0), "log"),
                    .trigger = trigger_from(row.text(13)),
                    .parent = row.is_null(25) ? std::nullopt : std::optional(row.integer(25)),
                    .user = row.text(14),
                    .instance = row.text(15),
                    .parameter_path = row.text(16),
                    .parameter_hash = row.text(21),
                    .chosen_task = row.text(19),
                    .and_later = row.integer(20) != 0,
                    .had_overrides = row.integer(17) != 0,
                    .parameters = given_values_from(row.text(22)),
                    .past_tolerance = row.integer(18) != 0});
  }
  for (RunRecord& run : runs) mark_if_dead(run);
  return runs;
}

void History::mark_if_dead(RunRecord& run) {
  if (run.status != Status::running) return;
  Disk& disk = home_.disk();
  const std::optional<FileInfo> log = disk.stat(run.log_path);
  if (log && !disk.open(run.log_path, Open::lock)->try_lock()) return;
  const std::string end = std::max(run.started_at, log ? utc_timestamp(log->modified) : "");
  // It may have ended properly since it was read.
  state_->run(
      "UPDATE runs SET status = 'interrupted', ended_at = ? WHERE id = ? AND status = 'running'",
      end, run.id);
  if (state_->changes() == 0) return;
  run.status = Status::interrupted;
  run.ended_at = end;
}

std::optional<RunRecord> History::latest_work(const std::string& folder,
                                              const std::string& workflow) {
  return run_numbered(*this, latest_id(*state_, folder, workflow, std::string(kIsWork)));
}

History::Setbacks History::setbacks(const std::string& folder, const std::string& workflow) {
  // Reading a run that is on record as running finds out whether it was killed.
  for (const std::string& id :
       state_->texts("SELECT id FROM runs WHERE workflow = ? AND folder = ? AND status = 'running'",
                     workflow, folder))
    run_numbered(*this, std::stoll(id));
  const auto latest = [&](std::string_view status, std::string_view kind, std::int64_t after) {
    return latest_id(*state_, folder, workflow, fmt::format("status = '{}' AND {}", status, kind),
                     after);
  };
  // A run of one task makes good only an earlier run of that same task.
  const std::int64_t whole_success =
      latest("succeeded", fmt::format("{} AND (chosen_task = '' OR and_later)", kIsWork), 0);
  const std::string is_open = fmt::format(
      "{} AND (chosen_task = '' OR NOT EXISTS (SELECT 1 FROM runs later WHERE later.workflow = ?1 "
      "AND later.folder = ?2 AND later.status = 'succeeded' AND later.id > runs.id AND "
      "later.chosen_task = runs.chosen_task))",
      kIsWork);
  const std::int64_t any_success = latest("succeeded", "1", 0);
  return {run_numbered(*this, latest("failed", is_open, whole_success)),
          run_numbered(*this, latest("interrupted", is_open, whole_success)),
          run_numbered(*this, std::max(latest("failed", kIsMend, any_success),
                                       latest("interrupted", kIsMend, any_success)))};
}

OpenRejects History::open_rejects(const std::string& folder, const std::string& workflow) {
  // SQLite takes the plain columns from the row that has the maximum.
  auto& row = state_->query(
      "SELECT sum(row_count), count(DISTINCT name), max(run_id), name, table_name FROM "
      "open_rejects WHERE folder = ? AND workflow = ?",
      folder, workflow);
  row.next();
  OpenRejects rejects{row.integer(0), row.integer(1), row.integer(2), row.text(3), row.text(4)};
  row.reset();
  return rejects;
}

void History::dismiss_rejects(const std::string& folder, const std::string& workflow) {
  state_->run("DELETE FROM open_rejects WHERE folder = ? AND workflow = ?", folder, workflow);
}

std::vector<TaskRecord> History::tasks(const RunRecord& run, std::int64_t latest) {
  std::vector<TaskRecord> tasks =
      read_tasks(*state_, run.id,
                 fmt::format("id > coalesce((SELECT id FROM tasks WHERE run_id = ?1 ORDER BY id "
                             "DESC LIMIT 1 OFFSET {}), 0)",
                             latest));
  for (TaskRecord& task : tasks) {
    if (task.status == Status::running && run.status != Status::running)
      task.status = Status::interrupted;
  }
  return tasks;
}

std::optional<TaskRecord> History::task(const RunRecord& run, const std::string& name) {
  std::optional<TaskRecord> sum;
  for (const TaskRecord& each : tasks(run)) {
    if (each.name != name) continue;
    if (sum) {
      sum->add_later(each);
    } else {
      sum = each;
    }
  }
  return sum;
}

bool History::is_unscheduled(const std::string& folder, const std::string& workflow) {
  return state_
      ->integer("SELECT 1 FROM unscheduled WHERE folder = ? AND workflow = ?", folder, workflow)
      .has_value();
}

void History::set_unscheduled(const std::string& folder, const std::string& workflow,
                              bool unscheduled) {
  state_->run(unscheduled ? "REPLACE INTO unscheduled VALUES (?, ?)"
                          : "DELETE FROM unscheduled WHERE folder = ? AND workflow = ?",
              folder, workflow);
}

// In small transactions, so that runs can write meanwhile.
void History::forget_before(Time cutoff) {
  const std::string time = utc_timestamp(cutoff);
  for (bool has_removed = true; has_removed;) {
    sqlite::Transaction transaction(*state_);
    state_->run(
        "DELETE FROM files WHERE id IN (SELECT id FROM files ORDER BY id LIMIT 5000) AND "
        "recorded_at < ?",
        time);
    has_removed = state_->changes() > 0;
    update_name_blocks(*state_);
    transaction.commit();
  }

  std::set<std::string> forgotten;
  const std::string old_runs = fmt::format(
      "SELECT id FROM runs WHERE coalesce(ended_at, started_at) < ? "
      "AND id NOT IN (SELECT max(id) FROM runs GROUP BY folder, workflow) "
      "AND (status <> 'succeeded' OR EXISTS (SELECT 1 FROM runs later "
      "WHERE later.workflow = runs.workflow AND later.folder = runs.folder "
      "AND later.status = 'succeeded' AND later.id > runs.id AND {}))",
      kIsWork);
  for (const std::string& id : state_->texts(old_runs, time)) {
    const std::vector<RunRecord> run = runs({.run = std::stoll(id)});
    if (run.empty() || run[0].status == Status::running) continue;
    sqlite::Transaction transaction(*state_);
    for (const char* table : {"tasks", "passes", "run_variables"}) {
      state_->run(fmt::format("DELETE FROM {} WHERE run_id = ?", table), run[0].id);
    }
    state_->run("DELETE FROM runs WHERE id = ?", run[0].id);
    transaction.commit();
    forgotten.insert("run-" + id);
  }
  if (forgotten.empty()) return;
  state_->run("DELETE FROM open_rejects WHERE run_id NOT IN (SELECT id FROM runs)");
  const std::string logs = home_.path() + "/logs/";
  for (const FolderEntry& entry : home_.disk().list(logs)) {
    if (forgotten.contains(entry.name.substr(0, entry.name.find('.'))))
      home_.disk().remove(logs + entry.name);
  }
}

History::Landmarks History::landmarks(const std::string& folder, const std::string& workflow) {
  const auto find = [&](std::string_view column, std::string_view condition,
                        std::string_view order) {
    const auto times = state_->texts(
        fmt::format(
            "SELECT {} FROM runs WHERE workflow = ? AND folder = ? AND {} ORDER BY id {} LIMIT 1",
            column, condition, order),
        workflow, folder);
    return times.empty() ? std::nullopt : std::optional(parse_utc_timestamp(times[0]));
  };
  return {find("coalesce((SELECT recorded_at FROM files WHERE run_id = runs.id ORDER BY id DESC "
               "LIMIT 1), started_at)",
               fmt::format("files_loaded > 0 AND ({} OR files_released > 0)", kIsWork), "DESC"),
          find("ended_at", fmt::format("status = 'succeeded' AND {}", kIsWork), "DESC"),
          find("started_at", "started_by = 'deadline'", "ASC"),
          find("started_at", "started_by = 'deadline'", "DESC")};
}

std::vector<History::Hour> History::throughput(Time since) {
  std::vector<Hour> hours;
  for (Time hour = std::chrono::floor<std::chrono::hours>(since); hour <= now();
       hour += std::chrono::hours(1)) {
    Hour& sum = hours.emplace_back(Hour{utc_timestamp(hour)});
    for (auto& row = state_->query(
             "SELECT started_by, sum(files_loaded), sum(files_quarantined), sum(row_count) FROM "
             "runs WHERE started_at >= ? AND started_at < ? AND started_by <> 'workflow' GROUP BY "
             "1",
             sum.start, utc_timestamp(hour + std::chrono::hours(1)));
         row.next();) {
      const RunRecord runs{.files = {.loaded = row.integer(1), .quarantined = row.integer(2)},
                           .trigger = trigger_from(row.text(0))};
      sum.files.add(runs.files_to_sum());
      sum.rows += row.integer(3);
    }
  }
  return hours;
}

std::vector<TableRecord> History::tables(const std::string& folder, const std::string& workflow) {
  std::vector<TableRecord> tables;
  for (auto& row = state_->query("SELECT database, name, parent, first_loaded_at FROM tables WHERE "
                                 "folder = ? AND workflow = ? ORDER BY rowid",
                                 folder, workflow);
       row.next();)
    tables.push_back({row.text(0), row.text(1), row.text(2), row.text(3)});
  return tables;
}

std::vector<std::string> History::databases() {
  return state_->texts("SELECT DISTINCT database FROM tables");
}

std::vector<std::pair<std::string, std::string>> History::loading_workflows() {
  std::vector<std::pair<std::string, std::string>> workflows;
  for (auto& row = state_->query("SELECT DISTINCT folder, workflow FROM tables"); row.next();)
    workflows.emplace_back(row.text(0), row.text(1));
  return workflows;
}

}  // namespace millrace
