#include "orchestrator/state/history.h"

#include <fmt/core.h>

#include <set>

#include "orchestrator/state/task_rows.h"

namespace millrace {

History::History(const Home& home, Create create)
    : home_(home),
      state_(create == Create::yes || home.has_state() ? home.open_state() : open_scratch_state()) {
}

History::~History() = default;

std::vector<RunRecord> History::runs(const Filter& filter) {
  // Spelled out, because SQLite uses no index for "?1 IS NULL OR ...".
  const std::string condition = fmt::format(
      "{} AND {} AND {} AND (?5 IS NULL OR instance = ?5)", filter.workflow ? "workflow = ?1" : "1",
      filter.run ? "id = ?2" : "1", filter.folder ? "folder = ?3" : "1");
  std::vector<RunRecord> runs;
  for (auto& row = state_->query(
           "SELECT id, workflow, folder, staging, status, started_at, ended_at, passes, "
           "files_loaded, files_duplicate, files_quarantined, row_count, error, started_by, user, "
           "instance, "
           "parameter_path, had_overrides, past_tolerance, chosen_task, and_later, parameter_hash "
           "FROM runs "
           "WHERE " +
               condition + " ORDER BY id DESC LIMIT ?4",
           filter.workflow, filter.run, filter.folder, filter.limit, filter.instance);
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
                    .error = row.text(12),
                    .log_path = home_.run_file(row.integer(0), "log"),
                    .trigger = trigger_from(row.text(13)),
                    .user = row.text(14),
                    .instance = row.text(15),
                    .parameter_path = row.text(16),
                    .parameter_hash = row.text(21),
                    .chosen_task = row.text(19),
                    .and_later = row.integer(20) != 0,
                    .had_overrides = row.integer(17) != 0,
                    .past_tolerance = row.integer(18) != 0});
  }
  for (RunRecord& run : runs) mark_if_dead(run);
  return runs;
}

void History::mark_if_dead(RunRecord& run) {
  if (run.status != Status::running) return;
  Disk& disk = home_.disk();
  if (disk.stat(run.log_path) && !disk.open(run.log_path, Open::lock)->try_lock()) return;
  // It may have ended properly since it was read.
  state_->run("UPDATE runs SET status = 'interrupted' WHERE id = ? AND status = 'running'", run.id);
  if (state_->changes() > 0) run.status = Status::interrupted;
}

std::vector<TaskRecord> History::tasks(const RunRecord& run) {
  std::vector<TaskRecord> tasks = read_tasks(*state_, run.id, "1");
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
  do {
    state_->run(
        "DELETE FROM files WHERE id IN (SELECT id FROM files ORDER BY id LIMIT 5000) AND "
        "recorded_at < ?",
        time);
  } while (state_->changes() > 0);

  std::set<std::string> forgotten;
  for (const std::string& id :
       state_->texts("SELECT id FROM runs WHERE coalesce(ended_at, started_at) < ? AND id NOT IN "
                     "(SELECT max(id) FROM runs GROUP BY folder, workflow)",
                     time)) {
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
  const std::string logs = home_.path() + "/logs/";
  for (const FolderEntry& entry : home_.disk().list(logs)) {
    if (forgotten.contains(entry.name.substr(0, entry.name.find('.'))))
      home_.disk().remove(logs + entry.name);
  }
}

std::vector<FileRecord> History::files(const Filter& filter) {
  const auto select = [&](std::string_view condition) {
    std::vector<FileRecord> files;
    for (auto& row = state_->query(
             "SELECT name, fate, size, hash, file_id, row_counts, location, f.error, run_id, "
             "workflow, recorded_at FROM files f CROSS JOIN runs r ON r.id = run_id "
             "WHERE (?1 IS NULL OR workflow = ?1) AND (?2 IS NULL OR run_id = ?2) AND (" +
                 std::string(condition) + ") ORDER BY f.id DESC LIMIT ?4",
             filter.workflow, filter.run, filter.name, filter.limit);
         row.next();) {
      files.push_back({.name = row.text(0),
                       .fate = row.text(1),
                       .size = static_cast<std::uint64_t>(row.integer(2)),
                       .hash = row.text(3),
                       .file_id = row.integer(4),
                       .rows = RowCounts::from_json(row.text(5)),
                       .location = row.text(6),
                       .error = row.text(7),
                       .run_id = row.integer(8),
                       .workflow = row.text(9),
                       .recorded_at = row.text(10)});
    }
    return files;
  };
  if (!filter.name) return select("?3 IS NULL");
  if (auto exact = select("name = ?3"); !exact.empty()) return exact;
  // The last term finds an archive by the `_file` of one of its members.
  return select(
      "lower(name) GLOB lower(?3) OR lower(name) GLOB '*/' || lower(?3) OR instr(?3, name || '/') "
      "= 1");
}

}  // namespace millrace
