#include "orchestrator/state/history.h"

#include "tasks/targets/sqlite/database.h"

namespace millrace {

History::History(const Home& home)
    : home_(home), state_(home.has_state() ? home.open_state() : open_scratch_state()) {}

History::~History() = default;

std::vector<RunRecord> History::runs(const Filter& filter) {
  std::vector<RunRecord> runs;
  for (auto& row = state_->query(
           "SELECT id, workflow, folder, staging, status, started_at, ended_at, passes, "
           "files_loaded, files_duplicate, files_quarantined, row_count, error FROM runs "
           "WHERE (?1 IS NULL OR workflow = ?1) AND (?2 IS NULL OR id = ?2) "
           "ORDER BY id DESC LIMIT ?3",
           filter.workflow, filter.run, filter.limit);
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
                    .log_path = home_.run_file(row.integer(0), "log")});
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
  std::vector<TaskRecord> tasks;
  for (auto& row = state_->query(
           "SELECT pass, name, type, status, started_at, ended_at, row_counts, error FROM tasks "
           "WHERE run_id = ? ORDER BY id",
           run.id);
       row.next();) {
    const Status status = status_from(row.text(3));
    tasks.push_back({.pass = row.integer(0),
                     .name = row.text(1),
                     .type = row.text(2),
                     .status = status == Status::running ? run.status : status,
                     .started_at = row.text(4),
                     .ended_at = row.text(5),
                     .rows = RowCounts::from_json(row.text(6)),
                     .error = row.text(7)});
  }
  return tasks;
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
