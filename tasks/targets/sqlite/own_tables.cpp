#include "tasks/targets/sqlite/own_tables.h"

#include "tasks/system/hash.h"

namespace millrace::sqlite {
namespace {

constexpr std::int64_t kFormat = 2;

constexpr const char* kSchema = R"(
CREATE TABLE IF NOT EXISTS _millrace_meta (
  format INTEGER NOT NULL, last_file_id INTEGER NOT NULL, last_row_id INTEGER NOT NULL,
  commits INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS _millrace_sources (
  id INTEGER PRIMARY KEY, path TEXT NOT NULL, path_from_database TEXT NOT NULL, birthmark TEXT);
CREATE TABLE IF NOT EXISTS _millrace_files (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, source_id INTEGER NOT NULL,
  workflow TEXT NOT NULL, session TEXT NOT NULL, step TEXT NOT NULL, pass TEXT NOT NULL,
  size INTEGER NOT NULL, hash TEXT NOT NULL, row_counts TEXT NOT NULL, status TEXT NOT NULL,
  loaded_at TEXT NOT NULL, effects TEXT);
CREATE INDEX IF NOT EXISTS _millrace_files_by_name ON _millrace_files (name, source_id);
CREATE TABLE IF NOT EXISTS _millrace_marks (
  kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, name));
CREATE TABLE IF NOT EXISTS _millrace_paths (
  id INTEGER PRIMARY KEY, path TEXT NOT NULL, rows_table TEXT, table_name TEXT, column_name TEXT,
  type TEXT NOT NULL, parent_id INTEGER, name TEXT NOT NULL, namespace TEXT NOT NULL,
  is_attribute INTEGER NOT NULL, is_mixed INTEGER NOT NULL, same_as_id INTEGER);
CREATE TABLE IF NOT EXISTS _millrace_changes (
  id INTEGER PRIMARY KEY, changed_at TEXT NOT NULL, file TEXT NOT NULL, path TEXT NOT NULL,
  change TEXT NOT NULL);
)";

// A new database goes through format 1 too, so that there is one way to each table.
constexpr const char* kFromFormat1 = R"(
ALTER TABLE _millrace_meta ADD ledger_id TEXT;
ALTER TABLE _millrace_meta ADD last_format_1_id INTEGER;
ALTER TABLE _millrace_files ADD delivery TEXT;
ALTER TABLE _millrace_files ADD replaces TEXT;
ALTER TABLE _millrace_files ADD parameters TEXT;
ALTER TABLE _millrace_files ADD revision INTEGER NOT NULL DEFAULT 1;
ALTER TABLE _millrace_paths ADD header TEXT;
ALTER TABLE _millrace_paths ADD links TEXT;
ALTER TABLE _millrace_paths ADD history TEXT;
UPDATE _millrace_paths AS child SET links = (
  WITH RECURSIVE above (parent_id, rows_table) AS (
    SELECT parent_id, rows_table FROM _millrace_paths WHERE id = child.parent_id UNION ALL
    SELECT p.parent_id, p.rows_table FROM _millrace_paths p JOIN above ON p.id = above.parent_id
    WHERE above.rows_table IS NULL)
  SELECT json_object('_parent_id', rows_table) FROM above WHERE rows_table IS NOT NULL)
WHERE rows_table IS NOT NULL OR same_as_id IS NOT NULL;
CREATE TABLE _millrace_overwrites (
  later_id INTEGER NOT NULL, earlier_id INTEGER NOT NULL, table_name TEXT NOT NULL,
  row_count INTEGER NOT NULL);
CREATE INDEX _millrace_overwrites_by_later ON _millrace_overwrites (later_id);
CREATE INDEX _millrace_overwrites_by_earlier ON _millrace_overwrites (earlier_id);
)";

// A backup from before the migration must get the same identity as the database itself.
std::string identity_of_format_1(Database& database) {
  const std::vector<std::string> first = database.texts(
      "SELECT * FROM (SELECT name || hash FROM _millrace_files ORDER BY id LIMIT 1) "
      "UNION ALL SELECT hex(randomblob(16))");
  return content_hash(first[0]).substr(0, 12);
}

}  // namespace

LedgerHeader read_header(Database& database) {
  if (!database.has_table("_millrace_meta")) return {};
  const std::int64_t format = database.integer("SELECT format FROM _millrace_meta").value_or(0);
  if (format > kFormat) throw newer_ledger(database.path(), format, kFormat);
  if (format < kFormat) return {.id = identity_of_format_1(database), .is_format_1 = true};
  return {.id = database.texts("SELECT ledger_id FROM _millrace_meta").at(0),
          .last_format_1_id = *database.integer("SELECT last_format_1_id FROM _millrace_meta")};
}

Counters open_own_tables(Database& database) {
  if (!database.has_table("_millrace_meta")) {
    database.execute(kSchema);
    database.run("INSERT INTO _millrace_meta VALUES (1, 0, 0, 0)");
  }
  LedgerHeader header = read_header(database);
  if (header.is_format_1) {
    database.execute(kFromFormat1);
    database.run(
        "UPDATE _millrace_meta SET format = ?, ledger_id = ?, last_format_1_id = last_file_id",
        kFormat, header.id);
    header = read_header(database);
  }
  return {*database.integer("SELECT max(last_file_id, (SELECT coalesce(max(id), 0) FROM "
                            "_millrace_files)) FROM _millrace_meta"),
          *database.integer("SELECT last_row_id FROM _millrace_meta"), std::move(header)};
}

// `commits` makes every transaction write, and so sync. A run that was killed inside its commit
// can leave ledger rows that are visible but not durable. A transaction that only read them would
// send their files to the archive, and a power cut would then take the rows.
void save_counters(Database& database, const Counters& counters) {
  database.run("UPDATE _millrace_meta SET last_file_id = ?, last_row_id = ?, commits = commits + 1",
               counters.last_file_id, counters.last_row_id);
}

}  // namespace millrace::sqlite
