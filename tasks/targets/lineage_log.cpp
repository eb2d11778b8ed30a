#include "tasks/targets/lineage_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "tasks/databases/sql_failure.h"
#include "tasks/system/clock.h"
#include "tasks/system/hash.h"
#include "tasks/system/text.h"
#include "tasks/targets/sql/dialect.h"
#include "tasks/targets/sql/table_changes.h"
#include "tasks/targets/table_rules.h"

namespace millrace {
namespace {

// Both marks are named for their table. The digits here are the version of this format.
// Lines: the key table's edition, the written columns with tabs between, and each of the key's.
constexpr std::string_view kKeyTableMark = "keys 1";
// Words: the last load when the table was empty, and then those up to it that have written again.
constexpr std::string_view kEmptiedMark = "emptied 1";

std::string key_table_name(const std::string& table) {
  return "_millrace_keys1_" + content_hash(lower(table)).substr(0, 12);
}

}  // namespace

std::string LineageLog::mark(std::string_view kind, const std::string& table) {
  return Ledger(dialect_).peek_value(kind, lower(table)).value_or("");
}

std::int64_t LineageLog::last_load() {
  return dialect_.integer("SELECT max(id) FROM _millrace_files", {});
}

bool LineageLog::has_columns(const std::string& table) {
  const std::optional<StoredTable> stored = dialect_.tables().find(table);
  return !stored || dialect_.tables().columns(*stored).contains("_file_id");
}

bool LineageLog::is_empty(const std::string& table) {
  const std::optional<StoredTable> stored = dialect_.tables().find(table);
  return stored && stored->is_readable && !stored->has_row_security &&
         !dialect_.has_rows(stored->sql_name, {});
}

std::optional<LineageLog::KeyTable> LineageLog::key_table(const std::string& table) {
  const std::string text = mark(kKeyTableMark, table);
  const std::string name = key_table_name(table);
  if (text.empty() || !dialect_.tables().find(name)) return std::nullopt;
  const std::vector<std::string_view> lines = split(text, '\n');
  KeyTable keys{name, std::string(lines[0]), {lines.begin() + 2, lines.end()}};
  for (const std::string_view column : split(lines[1], '\t')) keys.written.emplace(column);
  return keys;
}

void LineageLog::ensure_key_table(const StoredTable& table, const std::vector<StoredColumn>& key,
                                  const std::set<std::string>& written) {
  TableDialect& tables = dialect_.tables();
  std::vector<std::string> names;
  std::vector<std::string> quoted;
  std::vector<std::string> definitions;
  for (const StoredColumn& column : key) {
    names.push_back(column.name);
    quoted.push_back(tables.quote(column.name));
    // It must take for one key just what the user's table does.
    definitions.push_back(fmt::format("{} {}{}{}", quoted.back(), column.declared,
                                      column.collation.empty() ? "" : " COLLATE ",
                                      column.collation));
  }
  const std::optional<KeyTable> known = key_table(table.name);
  const auto store_mark = [&](const std::string& edition) {
    Ledger(dialect_).store_value(
        kKeyTableMark, lower(table.name),
        join({edition, join({written.begin(), written.end()}, "\t"), join(names, "\n")}, "\n"));
  };
  if (known && std::ranges::is_permutation(known->columns, names) &&
      std::ranges::includes(written, known->written)) {
    if (written != known->written) store_mark(known->edition);
    return;
  }
  if (!released_loads(table.name).empty()) {
    throw Error(fmt::format(
        "table '{}' has no lineage, and the rows that must come back there would be written by "
        "another key or with fewer columns than those that go; put the mapping back as it was",
        table.name));
  }

  const std::string name = key_table_name(table.name);
  const std::optional<StoredTable> outdated = tables.find(name);
  Ledger(dialect_).store_value(kKeyTableMark, lower(table.name), std::nullopt);
  if (outdated) tables.drop_moved_columns({.emptied = {name}});
  tables.create_own(dialect_, name,
                    fmt::format("{0}, _file_id {1}, {2} {1}, UNIQUE ({3})", join(definitions, ", "),
                                tables.type_name({Kind::integer}), kWasThere, join(quoted, ", ")));
  store_mark(std::to_string(now().time_since_epoch().count()));
  tables.ensure_index(required_table(dialect_, name), "_file_id");
}

// A condition on the key table, which is called `k`, and on a row of the user's.
std::string LineageLog::same_key(const KeyTable& keys, const std::string& row) {
  std::vector<std::string> terms;
  for (const std::string& column : keys.columns)
    terms.push_back(fmt::format("k.{1} = {0}.{1}", row, dialect_.tables().quote(column)));
  return join(terms, " AND ");
}

// What follows FROM for the keys `k` whose rows the table still has. More terms may follow.
std::string LineageLog::stored_keys(const KeyTable& keys, const std::string& table) {
  const std::string rows = required_table(dialect_, table).sql_name;
  return fmt::format("{} k WHERE EXISTS (SELECT 1 FROM {} t WHERE {})",
                     required_table(dialect_, keys.name).sql_name, rows, same_key(keys, "t"));
}

std::string LineageLog::file_id_sql(const KeyTable& keys) {
  return fmt::format("(SELECT k._file_id FROM {} k WHERE {})",
                     required_table(dialect_, keys.name).sql_name, same_key(keys, "t"));
}

std::map<std::int64_t, std::int64_t> LineageLog::count_rows(const std::string& table) {
  std::map<std::int64_t, std::int64_t> counts;
  const std::optional<KeyTable> keys = key_table(table);
  if (!keys) return counts;
  dialect_.read(fmt::format("SELECT k._file_id, count(*) FROM {} GROUP BY k._file_id",
                            stored_keys(*keys, table)),
                {}, [&](const SqlRow& row) {
                  counts[row.integer(0)] = row.integer(1);
                  return SqlConnection::Reading::go_on;
                });
  return counts;
}

std::int64_t LineageLog::count_missing(const std::string& table, std::int64_t file_id) {
  const std::optional<KeyTable> keys = key_table(table);
  if (!keys) return 0;
  const auto count = [&](const std::string& rows) {
    return dialect_.integer(fmt::format("SELECT count(*) FROM {} k._file_id = $1", rows),
                            {file_id});
  };
  return count(required_table(dialect_, keys->name).sql_name + " k WHERE") -
         count(stored_keys(*keys, table) + " AND");
}

void LineageLog::note_emptied(const std::string& table) {
  if (const std::optional<KeyTable> keys = key_table(table))
    dialect_.run("DELETE FROM " + required_table(dialect_, keys->name).sql_name, {});
  Ledger(dialect_).store_value(kEmptiedMark, lower(table), std::to_string(last_load()));
}

void LineageLog::note_if_empty(const std::string& table) {
  if (!is_empty(table)) return;
  const std::int64_t last = last_load();
  if (last == 0 || mark(kEmptiedMark, table) == std::to_string(last)) return;
  // Another worker may have committed rows meanwhile.
  dialect_.be_alone();
  if (is_empty(table)) note_emptied(table);
}

std::int64_t LineageLog::emptied_through(const std::string& table) {
  const std::string text = mark(kEmptiedMark, table);
  return text.empty() ? 0 : std::stoll(text);
}

void LineageLog::note_written_again(const std::string& table, std::int64_t file_id) {
  dialect_.be_alone();
  const std::string text = mark(kEmptiedMark, table);
  if (!text.empty())
    Ledger(dialect_).store_value(kEmptiedMark, lower(table), fmt::format("{} {}", text, file_id));
}

bool LineageLog::was_emptied_after(const Load& load, const std::string& table) {
  const std::string text = mark(kEmptiedMark, table);
  return !text.empty() && load.id <= std::stoll(text) &&
         (text + " ").find(fmt::format(" {} ", load.id)) == std::string::npos;
}

// Once a table has got our columns, loads write it without a word to the key table.
std::optional<LineageLog::KeyTable> LineageLog::key_table_of(const Load& load,
                                                             const std::string& table) {
  std::optional<KeyTable> keys = key_table(table);
  if (keys &&
      (keys->edition != load.effects.without_lineage.at(lower(table)) || has_columns(table)))
    keys.reset();
  return keys;
}

bool LineageLog::may_have_rows(const Load& load, const std::string& table) {
  if (load.effects.without_lineage.at(lower(table)) == kHidden) return true;
  if (!dialect_.tables().find(table) || was_emptied_after(load, table)) return false;
  const std::optional<KeyTable> keys = key_table_of(load, table);
  if (!keys) return !is_empty(table);
  return dialect_.has_rows(stored_keys(*keys, table) + " AND k._file_id = $1", {load.id});
}

void LineageLog::require_traceable(const Load& load, const std::string& table) {
  if (key_table_of(load, table) || !may_have_rows(load, table)) return;
  const std::string& edition = load.effects.without_lineage.at(lower(table));
  std::string_view why = "a later load has used another key, fewer columns or lineage";
  if (edition.empty()) why = "not by plain upserts of one key";
  if (edition == kHidden) why = "the table routes or hides its rows";
  throw Refused(
      fmt::format(
          "{} went into table '{}' without lineage, and {}, so its rows cannot be taken out",
          in_quotes(load.name), table, why),
      "Put that table right yourself, run `millrace unload` on the file with --accept-gap, and try "
      "again. If each delivery stands for the whole table, write it with `mode: replace`.");
}

std::int64_t LineageLog::release(const Load& load, const std::string& table) {
  if (load.rows.of(table) > 0) require_traceable(load, table);
  const std::optional<KeyTable> keys = key_table_of(load, table);
  if (!keys) return 0;
  const std::int64_t rows = dialect_.integer(
      fmt::format("SELECT count(*) FROM {} AND k._file_id = $1", stored_keys(*keys, table)),
      {load.id});
  dialect_.run(fmt::format("UPDATE {} SET _file_id = -_file_id WHERE _file_id = $1",
                           required_table(dialect_, keys->name).sql_name),
               {load.id});
  return rows;
}

std::set<std::int64_t> LineageLog::released_loads(const std::string& table) {
  const std::optional<KeyTable> keys = key_table(table);
  if (!keys) return {};
  const std::vector<std::int64_t> ids =
      dialect_.integers(fmt::format("SELECT DISTINCT -_file_id FROM {} WHERE _file_id < 0",
                                    required_table(dialect_, keys->name).sql_name),
                        {});
  return {ids.begin(), ids.end()};
}

void LineageLog::sweep(std::optional<std::int64_t> file_id, const std::vector<std::string>& order,
                       OldRows old_rows) {
  std::vector<std::string> tables(order.rbegin(), order.rend());
  for (const auto& [table, value] : Ledger(dialect_).stored_values(kKeyTableMark))
    tables.push_back(table);
  for (const std::string& table : tables) {
    try {
      sweep_table(table, -file_id.value_or(std::numeric_limits<std::int64_t>::max()),
                  -file_id.value_or(1), old_rows);
    } catch (const SqlFailure& failure) {
      if (!failure.blames_values()) throw;
      throw Refused(
          fmt::format("table '{}' would not let go of a row that no file gives any longer: {}",
                      table, failure.reason),
          "Remove what depends on that row, and try again.");
    }
  }
}

void LineageLog::sweep_table(const std::string& table, std::int64_t lowest, std::int64_t highest,
                             OldRows old_rows) {
  const std::optional<KeyTable> keys = key_table(table);
  if (!keys) return;
  const std::string key_rows = required_table(dialect_, keys->name).sql_name;
  const std::string released = key_rows + " k WHERE k._file_id BETWEEN $1 AND $2";
  if (!dialect_.has_rows(released, {lowest, highest})) return;

  const std::int64_t old = dialect_.integer(
      fmt::format("SELECT count(*) FROM {} AND k._file_id BETWEEN $1 AND $2 AND k.{} = 1",
                  stored_keys(*keys, table), kWasThere),
      {lowest, highest});
  if (old > 0 && old_rows == OldRows::refuse) {
    throw Refused(
        fmt::format("table '{}' had {} before Millrace wrote over {}, and no file would be left "
                    "to give the values",
                    table, counted(old, "row"), old == 1 ? "it" : "them"),
        "Deliver those keys with the values that they should have; or `unload` with --accept-gap, "
        "which leaves such rows as they are.");
  }

  // The first term lets every database go by the table's index.
  const StoredTable stored = required_table(dialect_, table);
  delete_rows(dialect_, stored,
              fmt::format("WHERE {0} IN (SELECT k.{0} FROM {1}) AND EXISTS (SELECT 1 FROM {1} AND "
                          "k.{2} IS NULL AND {3})",
                          dialect_.tables().quote(keys->columns[0]), released, kWasThere,
                          same_key(*keys, stored.sql_name)),
              {lowest, highest});
  dialect_.run(fmt::format("DELETE FROM {} WHERE _file_id BETWEEN $1 AND $2", key_rows),
               {lowest, highest});
}

}  // namespace millrace
