#include "orchestrator/state/home.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>

#include "orchestrator/state/name_search.h"
#include "tasks/databases/database_setting.h"
#include "tasks/databases/sqlite_database.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

constexpr std::int64_t kFormat = 2;

constexpr const char* kFormat1 = R"(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, workflow TEXT NOT NULL, folder TEXT NOT NULL,
  staging TEXT NOT NULL, status TEXT NOT NULL, started_at TEXT NOT NULL, ended_at TEXT,
  passes INTEGER NOT NULL DEFAULT 0, files_loaded INTEGER NOT NULL DEFAULT 0,
  files_duplicate INTEGER NOT NULL DEFAULT 0, files_quarantined INTEGER NOT NULL DEFAULT 0,
  row_count INTEGER NOT NULL DEFAULT 0, error TEXT, started_by TEXT NOT NULL, user TEXT NOT NULL,
  instance TEXT NOT NULL, parameter_path TEXT NOT NULL, had_overrides INTEGER NOT NULL,
  parameter_hash TEXT NOT NULL, chosen_task TEXT NOT NULL, and_later INTEGER NOT NULL,
  past_tolerance INTEGER NOT NULL DEFAULT 0);
CREATE INDEX runs_by_workflow ON runs (workflow);
CREATE TABLE run_variables (
  run_id INTEGER NOT NULL, name TEXT NOT NULL, value TEXT, PRIMARY KEY (run_id, name));
CREATE TABLE saved_variables (
  folder TEXT NOT NULL, workflow TEXT NOT NULL, name TEXT NOT NULL, value TEXT,
  PRIMARY KEY (folder, workflow, name));
CREATE TABLE unscheduled (
  folder TEXT NOT NULL, workflow TEXT NOT NULL, PRIMARY KEY (folder, workflow));
CREATE TABLE passes (
  run_id INTEGER NOT NULL, number INTEGER NOT NULL, token TEXT NOT NULL,
  file_count INTEGER NOT NULL, started_at TEXT NOT NULL, ended_at TEXT,
  PRIMARY KEY (run_id, number)) WITHOUT ROWID;
CREATE INDEX unended_passes ON passes (token) WHERE ended_at IS NULL;
CREATE TABLE open_passes (
  workflow TEXT NOT NULL, staging TEXT NOT NULL, token TEXT PRIMARY KEY, names BLOB NOT NULL,
  finished TEXT);
CREATE TABLE tasks (
  id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, pass INTEGER NOT NULL, pass_key TEXT NOT NULL,
  name TEXT NOT NULL, type TEXT NOT NULL, status TEXT NOT NULL, started_at TEXT NOT NULL,
  ended_at TEXT, row_counts TEXT NOT NULL DEFAULT '{}', step_counts TEXT NOT NULL DEFAULT '{}',
  files_loaded INTEGER, files_duplicate INTEGER, files_quarantined INTEGER, error TEXT,
  error_code INTEGER, condition INTEGER);
CREATE INDEX tasks_by_run ON tasks (run_id);
CREATE TABLE files (
  id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, pass_token TEXT NOT NULL, name TEXT NOT NULL,
  fate TEXT NOT NULL, size INTEGER NOT NULL, hash TEXT NOT NULL, file_id INTEGER NOT NULL,
  row_counts TEXT NOT NULL, location TEXT NOT NULL, error TEXT, recorded_at TEXT NOT NULL,
  excerpt TEXT);
CREATE UNIQUE INDEX files_by_name ON files (name, pass_token);
CREATE INDEX files_by_run ON files (run_id);
CREATE INDEX files_by_fate ON files (fate) WHERE fate <> 'loaded';
CREATE INDEX runs_by_time ON runs (started_at, files_loaded, files_quarantined, row_count);
CREATE INDEX runs_by_status ON runs (workflow, status);
CREATE INDEX alerts ON runs (workflow) WHERE started_by = 'deadline';
CREATE TABLE tables (
  folder TEXT, workflow TEXT, database TEXT, name TEXT, parent TEXT NOT NULL,
  first_loaded_at TEXT NOT NULL, PRIMARY KEY (folder, workflow, database, name));
)";

// A new database is made in format 1 and then migrated too, so that both kinds are alike.
constexpr const char* kFrom1To2 = R"(
ALTER TABLE runs ADD parameters TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD rows_rejected INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD files_released INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD parent_id INTEGER;
CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id NOTNULL;
CREATE TABLE open_rejects (
  folder TEXT, workflow TEXT, name TEXT, session TEXT, hash TEXT, file_id INTEGER NOT NULL,
  run_id INTEGER NOT NULL, table_name TEXT NOT NULL, row_count INTEGER NOT NULL,
  PRIMARY KEY (folder, workflow, name, session, hash)) WITHOUT ROWID;
CREATE INDEX quarantined_files ON files (location) WHERE fate = 'quarantined';
CREATE TABLE name_blocks (id INTEGER PRIMARY KEY, names TEXT);
)";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string default_home() {
  if (std::string home = variable("MILLRACE_HOME"); !home.empty()) return home;
  if (std::string state = variable("XDG_STATE_HOME"); !state.empty()) return state + "/millrace";
  if (std::string user = variable("HOME"); !user.empty()) return user + "/.local/state/millrace";
  throw UsageError("there is no home folder for history and logs; set MILLRACE_HOME or --home");
}

void ensure_schema(sqlite::Database& state) {
  define_folded(state);
  const auto format = [&] { return *state.integer("PRAGMA user_version"); };
  if (format() == kFormat) return;
  sqlite::Transaction transaction(state);
  if (format() > kFormat) {
    throw Error(fmt::format("{} has format {}, and this Millrace knows up to {}; upgrade Millrace",
                            state.path(), format(), kFormat));
  }
  if (format() < 1) state.execute(kFormat1);
  if (format() < 2) state.execute(kFrom1To2);
  update_name_blocks(state);
  state.execute(fmt::format("PRAGMA user_version = {}", kFormat));
  transaction.commit();
}

}  // namespace

Home::Home(Disk& disk, const std::string& chosen)
    : disk_(&disk),
      path_(real_path(chosen.empty() ? default_home() : chosen)),
      is_chosen_(!chosen.empty()) {}

std::string Home::run_file(std::int64_t run, std::string_view extension) const {
  return fmt::format("{}/logs/run-{}.{}", path_, run, extension);
}

std::vector<std::string> Home::own_paths() const {
  std::vector<std::string> paths = DatabaseSetting{path_ + "/state.db"}.files();
  paths.insert(paths.end(),
               {path_, path_ + "/logs", path_ + "/locks", path_ + "/ledgers", path_ + "/outbox",
                path_ + "/token", path_ + "/read_token", path_ + "/daemon.lock",
                path_ + "/daemon.sock", path_ + "/daemon.url"});
  return paths;
}

std::string Home::socket(const std::string& chosen) const {
  const std::string named = chosen.empty() && !is_chosen_ ? variable("MILLRACE_SOCKET") : chosen;
  return named.empty() ? path_ + "/daemon.sock" : real_path(named);
}

bool Home::has_state() const {
  return disk_->stat(path_ + "/state.db").has_value();
}

std::unique_ptr<sqlite::Database> Home::open_state() const {
  if (!disk_->stat(path_)) {
    disk_->make_folders(path_);
    make_private(path_);
  }
  disk_->make_folders(path_ + "/logs");
  make_private(path_ + "/logs");
  make_private(path_ + "/ledgers");
  auto state = std::make_unique<sqlite::Database>(path_ + "/state.db");
  // A new database is still empty here, and SQLite gives the files that it adds the same mode.
  for (const std::string& file : DatabaseSetting{state->path()}.files()) make_private(file);
  state->use_write_ahead_log();
  // A power cut may lose the last lines of history. No guarantee rests on them.
  state->execute("PRAGMA synchronous = NORMAL");
  ensure_schema(*state);
  return state;
}

void make_private(const std::string& path) {
  struct stat found {};
  if (stat(path.c_str(), &found) == 0 && (found.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    chmod(path.c_str(), found.st_mode & S_IRWXU);
}

std::unique_ptr<sqlite::Database> open_scratch_state() {
  auto state = std::make_unique<sqlite::Database>("");
  ensure_schema(*state);
  return state;
}

}  // namespace millrace
