#include "orchestrator/state/run_recorder.h"

#include <algorithm>
#include <boost/json/serialize.hpp>

#include <fmt/core.h>

#include "orchestrator/state/name_search.h"
#include "orchestrator/state/record_json.h"
#include "orchestrator/state/run_conditions.h"
#include "orchestrator/state/task_rows.h"
#include "tasks/databases/sqlite_database.h"
#include "tasks/system/text.h"

namespace millrace {

using sqlite::Transaction;
using sqlite::unless_empty;

RunRecorder::RunRecorder(const Home* home, const RunRecord& identity, const Secrets& secrets)
    : secrets_(secrets),
      folder_(identity.folder),
      workflow_(identity.workflow),
      staging_(as_utf8(secrets.hide_everywhere(identity.staging))),
      state_(home != nullptr ? home->open_state() : open_scratch_state()) {
  Transaction transaction(*state_);
  state_->run(
      "INSERT INTO runs (workflow, folder, staging, status, started_at, started_by, user, "
      "instance, parameter_path, had_overrides, parameter_hash, chosen_task, and_later, "
      "parameters, parent_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      workflow_, folder_, staging_, word_for(Status::running), identity.started_at,
      word_for(identity.trigger), identity.user, identity.instance, shown(identity.parameter_path),
      identity.had_overrides, identity.parameter_hash, identity.chosen_task, identity.and_later,
      boost::json::serialize(to_json(identity.parameters)), identity.parent);
  id_ = state_->last_id();
  if (home != nullptr) {
    lock_ = home->disk().open(home->run_file(id_, "log"), Open::lock);
    make_private(home->run_file(id_, "log"));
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
  for (auto& row = state_->query("SELECT token, names, finished FROM open_passes WHERE workflow = "
                                 "? AND staging = ? ORDER BY rowid",
                                 workflow_, staging_);
       row.next();) {
    OpenPass& pass = passes.emplace_back(OpenPass{row.text(0)});
    const std::string names = row.text(1);
    for (const std::string_view name : split(names, '\0')) pass.names.emplace_back(name);
    const std::string finished = row.text(2);
    for (const std::string_view stamp : split(finished, ',')) pass.finished.emplace(stamp);
  }
  return passes;
}

// A replay or a pruning that succeeds does not finish what a failed run before it has begun. Else
// the next run would empty a table with `mode: replace` again, and lose the archived files' rows.
std::int64_t RunRecorder::last_success(std::string_view place_column, const std::string& place) {
  const std::string sql = fmt::format(
      "SELECT id FROM runs r WHERE workflow = ?1 AND {0} = ?2 AND status = 'succeeded' "
      "AND ({1} OR 'succeeded' = coalesce("
      "(SELECT status FROM runs w WHERE workflow = ?1 AND {0} = ?2 AND w.id < r.id AND {1} "
      "AND (status = 'succeeded' OR EXISTS (SELECT 1 FROM passes WHERE run_id = w.id)) "
      "ORDER BY id DESC LIMIT 1), 'succeeded')) ORDER BY id DESC LIMIT 1",
      place_column, kIsWork);
  return state_->integer(sql, workflow_, place).value_or(0);
}

std::int64_t RunRecorder::files_since_success() {
  const std::lock_guard lock(mutex_);
  return state_
      ->integer(
          "SELECT sum(files_loaded + files_duplicate + files_quarantined) FROM runs "
          "WHERE workflow = ? AND staging = ? AND id < ? AND id > ? AND status <> 'succeeded'",
          workflow_, staging_, id_, last_success("staging", staging_))
      .value_or(0);
}

std::vector<TaskRecord> RunRecorder::tasks_since_success() {
  const std::lock_guard lock(mutex_);
  std::vector<TaskRecord> tasks;
  for (const std::string& run :
       state_->texts("SELECT id FROM runs WHERE workflow = ? AND staging = ? AND id < ? AND id > ? "
                     "AND status <> 'succeeded' ORDER BY id",
                     workflow_, staging_, id_, last_success("staging", staging_))) {
    std::ranges::move(read_tasks(*state_, std::stoll(run),
                                 "status <> 'skipped' AND pass IN (SELECT number FROM passes WHERE "
                                 "run_id = ?1 AND ended_at NOTNULL)"),
                      std::back_inserter(tasks));
  }
  return tasks;
}

std::string RunRecorder::since_success_token() {
  const std::lock_guard lock(mutex_);
  const auto last = state_->texts("SELECT id || ' ' || ended_at FROM runs WHERE id = ?",
                                  last_success("folder", folder_));
  if (!last.empty()) return "after run " + last[0];
  const auto first = state_->texts(
      "SELECT id || ' ' || started_at FROM runs WHERE workflow = ? AND folder = ? ORDER BY id "
      "LIMIT 1",
      workflow_, folder_);
  return "from run " + first.at(0);
}

void RunRecorder::secure() {
  const std::lock_guard lock(mutex_);
  state_->execute("PRAGMA synchronous = FULL");
  // Only a commit that changes a page syncs the log.
  state_->execute(fmt::format("PRAGMA user_version = {}", *state_->integer("PRAGMA user_version")));
  state_->execute("PRAGMA synchronous = NORMAL");
}

void RunRecorder::begin_pass(std::int64_t number, const OpenPass& pass) {
  const std::lock_guard lock(mutex_);
  Transaction transaction(*state_);
  state_->run("INSERT INTO passes VALUES (?, ?, ?, ?, ?, NULL)", id_, number, pass.token,
              pass.names.size(), utc_timestamp(now()));
  state_->run("INSERT OR IGNORE INTO open_passes VALUES (?, ?, ?, CAST(? AS BLOB), NULL)",
              workflow_, staging_, pass.token, join(pass.names, std::string_view("\0", 1)));
  transaction.commit();
}

void RunRecorder::end_pass(const std::string& token, const RunRecord& totals) {
  const std::lock_guard lock(mutex_);
  Transaction transaction(*state_);
  // Of the runs that had this pass, the last one that ran tasks in it has its counts.
  state_->run(
      "UPDATE passes SET ended_at = ?1 WHERE token = ?2 AND ended_at IS NULL AND run_id = "
      "(SELECT max(run_id) FROM passes WHERE token = ?2 AND ended_at IS NULL)",
      utc_timestamp(now()), token);
  state_->run("DELETE FROM open_passes WHERE token = ?", token);
  save_totals(totals);
  transaction.commit();
}

std::int64_t RunRecorder::begin_task(const TaskRecord& task) {
  const std::lock_guard lock(mutex_);
  state_->run(
      "INSERT INTO tasks (run_id, pass, pass_key, name, type, status, started_at) VALUES (?, ?, ?, "
      "?, ?, ?, ?)",
      id_, task.pass, task.pass_key, task.name, task.type, word_for(task.status), task.started_at);
  return state_->last_id();
}

void RunRecorder::end_task(std::int64_t id, const TaskRecord& task, const VariableValues& variables,
                           const RunRecord& totals) {
  const std::lock_guard lock(mutex_);
  Transaction transaction(*state_);
  // A later run leaves out the rows of this record, so they must be in the totals even after a
  // kill.
  if (task.rows.total() > 0) {
    state_->run("UPDATE runs SET row_count = ?, rows_rejected = ? WHERE id = ?", totals.rows,
                totals.rejected, id_);
  }
  state_->run(
      "UPDATE tasks SET status = ?, ended_at = ?, row_counts = ?, step_counts = ?, files_loaded = "
      "?, "
      "files_duplicate = ?, files_quarantined = ?, error = ?, error_code = ?, condition = ? WHERE "
      "id = ?",
      word_for(task.status), task.ended_at, task.rows.to_json(), task.steps.to_json(),
      task.files.loaded, task.files.duplicates, task.files.quarantined,
      unless_empty(shown(task.error)), task.error_code, task.condition, id);
  for (const auto& [name, value] : variables) {
    state_->run("REPLACE INTO run_variables VALUES (?, ?, ?)", id_, name, concealed(value));
  }
  transaction.commit();
}

std::optional<TaskRecord> RunRecorder::earlier_attempt(const std::string& task,
                                                       const std::string& token) {
  const std::lock_guard lock(mutex_);
  auto& found =
      token.empty()
          ? state_->query(
                "SELECT t.run_id, t.id FROM runs r CROSS JOIN tasks t ON t.run_id = r.id WHERE "
                "workflow = ? AND folder = ? AND r.id < ? AND r.id > ? AND r.status <> 'succeeded' "
                "AND "
                "name = ? AND row_counts <> '{}' ORDER BY r.id DESC LIMIT 1",
                workflow_, folder_, id_, last_success("folder", folder_), task)
          : state_->query(
                "SELECT t.run_id, t.id FROM passes p CROSS JOIN tasks t ON t.run_id = p.run_id AND "
                "pass = number WHERE token = ? AND p.ended_at IS NULL AND p.run_id < ? AND name = "
                "? AND row_counts <> '{}' ORDER BY p.run_id DESC LIMIT 1",
                token, id_, task);
  if (!found.next()) return std::nullopt;
  const std::int64_t run = found.integer(0);
  const std::int64_t id = found.integer(1);
  found.reset();
  return read_tasks(*state_, run, fmt::format("id = {}", id)).at(0);
}

Checkpoint RunRecorder::adopt_checkpoint(std::int64_t run) {
  const std::lock_guard lock(mutex_);
  state_->run("INSERT INTO run_variables SELECT ?, name, value FROM run_variables WHERE run_id = ?",
              id_, run);
  Checkpoint checkpoint{
      revealed(state_->query("SELECT name, value FROM run_variables WHERE run_id = ?", run))};
  for (TaskRecord& task : read_tasks(*state_, run,
                                     "status = 'succeeded' AND pass IN (0, (SELECT max(pass) FROM "
                                     "tasks WHERE run_id = ?1))")) {
    const std::pair key(task.pass_key, task.name);
    checkpoint.tasks[key] = std::move(task);
  }
  return checkpoint;
}

VariableValues RunRecorder::saved_variables() {
  const std::lock_guard lock(mutex_);
  return revealed(
      state_->query("SELECT name, value FROM saved_variables WHERE folder = ? AND workflow = ?",
                    folder_, workflow_));
}

void RunRecorder::copy_saved_variables(const Home& home) {
  if (!home.has_state()) return;
  const std::lock_guard lock(mutex_);
  state_->run("ATTACH ? AS home", home.path() + "/state.db");
  state_->execute("INSERT INTO saved_variables SELECT * FROM home.saved_variables; DETACH home");
}

void RunRecorder::save_variables(const VariableValues& variables, const OpenPass* finished) {
  const std::lock_guard lock(mutex_);
  if (!variables.empty()) state_->execute("PRAGMA synchronous = FULL");
  Transaction transaction(*state_);
  if (finished != nullptr) {
    state_->run("UPDATE open_passes SET finished = ? WHERE token = ?",
                join({finished->finished.begin(), finished->finished.end()}, ","), finished->token);
  }
  for (const auto& [name, value] : variables) {
    state_->run("REPLACE INTO saved_variables VALUES (?, ?, ?, ?)", folder_, workflow_, name,
                concealed(value));
  }
  transaction.commit();
  state_->execute("PRAGMA synchronous = NORMAL");
}

// A variable may hold a secret. It is stored as its ${env.NAME}, and read back through that.
std::optional<std::string> RunRecorder::concealed(const std::optional<std::string>& value) const {
  return value ? std::optional(secrets_.hide_everywhere(*value)) : std::nullopt;
}

VariableValues RunRecorder::revealed(sqlite::Statement& rows) const {
  VariableValues values;
  while (rows.next()) {
    values[rows.text(0)] =
        rows.is_null(1) ? std::nullopt : std::optional(secrets_.reveal(rows.text(1)));
  }
  return values;
}

void RunRecorder::record_files(const std::string& token, std::span<const FileRecord> files) {
  if (files.empty()) return;
  const std::lock_guard lock(mutex_);
  const std::string time = utc_timestamp(now());
  Transaction transaction(*state_);
  for (const FileRecord& file : files) {
    if (file.fate == "unloaded") {
      state_->run(
          "DELETE FROM open_rejects WHERE folder = ? AND workflow = ? AND name = ? AND hash = ?",
          folder_, workflow_, file.name, file.hash);
    }
    // A file that only had to be archived keeps what its earlier run knew of it.
    if (file.hash.empty() && file.error.empty()) {
      state_->run(
          "UPDATE files SET location = ? WHERE name = ? AND pass_token = ? AND error IS NULL",
          shown(file.location), file.name, token);
      if (state_->changes() > 0) continue;
    }
    const auto insert = [&](std::string_view sql) {
      state_->run(sql, id_, token, file.name, file.fate, file.size, file.hash, file.file_id,
                  file.rows.to_json(), shown(file.location), unless_empty(shown(file.error)), time,
                  unless_empty(shown(file.excerpt)));
      return state_->changes() > 0;
    };
    // REPLACE copies every page that it touches into a journal, and is seldom needed.
    if (!insert("INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"))
      insert("REPLACE INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  }
  update_name_blocks(*state_);
  transaction.commit();
}

void RunRecorder::record_rejects(const std::string& session, const std::string& table,
                                 std::span<const RejectsNews> loads) {
  if (loads.empty()) return;
  const std::lock_guard lock(mutex_);
  Transaction transaction(*state_);
  for (const RejectsNews& load : loads) {
    state_->run(
        "DELETE FROM open_rejects WHERE folder = ? AND workflow = ? AND name = ? AND session = ? "
        "AND (hash = ? OR file_id = ? OR ?)",
        folder_, workflow_, load.name, session, load.hash, load.file_id, load.replaces_name);
    if (load.rows == 0) continue;
    state_->run("INSERT INTO open_rejects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", folder_, workflow_,
                load.name, session, load.hash, load.file_id, id_, table, load.rows);
  }
  transaction.commit();
}

void RunRecorder::record_tables(const std::string& database, std::span<const TableNode> tables) {
  if (tables.empty()) return;
  const std::lock_guard lock(mutex_);
  const std::string time = utc_timestamp(now());
  Transaction transaction(*state_);
  // Older records have the same database under a name with more placeholders.
  if (const std::string older = as_utf8(secrets_.hide_everywhere(database));
      older != shown(database)) {
    state_->run(
        "UPDATE OR REPLACE tables SET database = ? WHERE folder = ? AND workflow = ? AND database "
        "= ?",
        shown(database), folder_, workflow_, older);
  }
  for (const TableNode& table : tables) {
    state_->run(
        "INSERT INTO tables VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET parent = ?5 "
        "WHERE parent <> ?5",
        folder_, workflow_, shown(database), table.name, table.parent, time);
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
      "files_duplicate = ?, files_quarantined = ?, row_count = ?, error = ?, past_tolerance = ?, "
      "rows_rejected = ?, files_released = ? WHERE id = ?",
      word_for(totals.status), unless_empty(totals.ended_at), totals.passes, totals.files.loaded,
      totals.files.duplicates, totals.files.quarantined, totals.rows,
      unless_empty(shown(totals.error)), totals.past_tolerance, totals.rejected, totals.released,
      id_);
}

}  // namespace millrace
