#include "orchestrator/state/run_recorder.h"

#include "tasks/core/text.h"
#include "tasks/targets/sqlite/database.h"

namespace millrace {

using sqlite::Transaction;
using sqlite::unless_empty;

RunRecorder::RunRecorder(const Home* home, const RunRecord& identity, const Secrets& secrets)
    : secrets_(secrets),
      workflow_(identity.workflow),
      staging_(shown(identity.staging)),
      state_(home != nullptr ? home->open_state() : open_scratch_state()) {
  Transaction transaction(*state_);
  state_->run(
      "INSERT INTO runs (workflow, folder, staging, status, started_at) VALUES (?, ?, ?, ?, ?)",
      workflow_, identity.folder, staging_, word_for(Status::running), identity.started_at);
  id_ = state_->last_id();
  if (home != nullptr) {
    lock_ = home->disk().open(home->run_file(id_, "log"), Open::lock);
    lock_->try_lock();
  }
  transaction.commit();
}

RunRecorder::~RunRecorder() = default;

std::string RunRecorder::shown(std::string_view text) const {
  return as_utf8(secrets_.hide(text));
}

std::vector<OpenPass> RunRecorder::open_passes() {
  const std::lock_guard lock(mutex_);
  std::vector<OpenPass> passes;
  for (auto& row = state_->query(
           "SELECT token, names FROM open_passes WHERE workflow = ? AND staging = ? ORDER BY rowid",
           workflow_, staging_);
       row.next();) {
    OpenPass& pass = passes.emplace_back(OpenPass{row.text(0)});
    const std::string names = row.text(1);
    for (const std::string_view name : split(names, '\0')) pass.names.emplace_back(name);
  }
  return passes;
}

std::int64_t RunRecorder::files_since_success() {
  const std::lock_guard lock(mutex_);
  return state_
      ->integer(
          "SELECT sum(files_loaded + files_duplicate + files_quarantined) FROM runs "
          "WHERE workflow = ?1 AND staging = ?2 AND id < ?3 AND id > (SELECT coalesce(max(id), 0) "
          "FROM runs WHERE workflow = ?1 AND staging = ?2 AND status = 'succeeded')",
          workflow_, staging_, id_)
      .value_or(0);
}

void RunRecorder::begin_pass(std::int64_t number, const OpenPass& pass) {
  const std::lock_guard lock(mutex_);
  Transaction transaction(*state_);
  state_->run("INSERT INTO passes VALUES (?, ?, ?, ?, ?, NULL)", id_, number, pass.token,
              pass.names.size(), utc_timestamp(now()));
  state_->run("INSERT OR IGNORE INTO open_passes VALUES (?, ?, ?, CAST(? AS BLOB))", workflow_,
              staging_, pass.token, join(pass.names, std::string_view("\0", 1)));
  transaction.commit();
}

void RunRecorder::end_pass(const std::string& token, const RunRecord& totals) {
  const std::lock_guard lock(mutex_);
  Transaction transaction(*state_);
  state_->run("UPDATE passes SET ended_at = ? WHERE run_id = ? AND token = ?", utc_timestamp(now()),
              id_, token);
  state_->run("DELETE FROM open_passes WHERE token = ?", token);
  save_totals(totals);
  transaction.commit();
}

std::int64_t RunRecorder::begin_task(const TaskRecord& task) {
  const std::lock_guard lock(mutex_);
  state_->run("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, '{}', NULL)", id_, task.pass,
              task.name, task.type, word_for(task.status), task.started_at);
  return state_->last_id();
}

void RunRecorder::end_task(std::int64_t id, const TaskRecord& task) {
  const std::lock_guard lock(mutex_);
  state_->run("UPDATE tasks SET status = ?, ended_at = ?, row_counts = ?, error = ? WHERE id = ?",
              word_for(task.status), task.ended_at, task.rows.to_json(),
              unless_empty(shown(task.error)), id);
}

void RunRecorder::record_files(const std::string& token, std::span<const FileRecord> files) {
  if (files.empty()) return;
  const std::lock_guard lock(mutex_);
  const std::string time = utc_timestamp(now());
  Transaction transaction(*state_);
  for (const FileRecord& file : files) {
    state_->run("REPLACE INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id_, token,
                file.name, file.fate, file.size, file.hash, file.file_id, file.rows.to_json(),
                shown(file.location), unless_empty(shown(file.error)), time);
  }
  transaction.commit();
}

void RunRecorder::end_run(const RunRecord& totals) {
  const std::lock_guard lock(mutex_);
  save_totals(totals);
}

void RunRecorder::save_totals(const RunRecord& totals) {
  state_->run(
      "UPDATE runs SET status = ?, ended_at = ?, passes = ?, files_loaded = ?, "
      "files_duplicate = ?, files_quarantined = ?, row_count = ?, error = ? WHERE id = ?",
      word_for(totals.status), unless_empty(totals.ended_at), totals.passes, totals.files.loaded,
      totals.files.duplicates, totals.files.quarantined, totals.rows,
      unless_empty(shown(totals.error)), id_);
}

}  // namespace millrace
