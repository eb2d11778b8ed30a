#include "tasks/targets/ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tasks/system/hash.h"
#include "tasks/system/text.h"
#include "tasks/targets/row_writer.h"
#include "tasks/targets/sql/dialect.h"
#include "tasks/targets/table_rules.h"

namespace millrace {
namespace {

using Reading = SqlConnection::Reading;

constexpr std::array<std::string_view, 4> kStatusWords{"loaded", "incomplete", "replaced",
                                                       "unloaded"};

constexpr std::string_view kPlaceMark = "place";
// It finds the loads of an encrypted file. Its name is the hash of the plain text and then a load's
// id, which is also its value. The digit here is the version of this format.
constexpr std::string_view kPlainMark = "plain 1";

std::string select_loads(SqlDialect& dialect) {
  return fmt::format(
      "SELECT id, source_id, name, workflow, session, step, pass, size, hash, row_counts, status, "
      "effects, {} FROM _millrace_files",
      dialect.header().is_format_1 ? "'', '', '', 1" : "delivery, replaces, parameters, revision");
}

Load load_from(const SqlRow& row) {
  Load load{.id = row.integer(0),
            .source_id = row.integer(1),
            .name = row.text(2),
            .workflow = row.text(3),
            .session = row.text(4),
            .step = row.text(5),
            .pass = row.text(6),
            .size = static_cast<std::uint64_t>(row.integer(7)),
            .hash = row.text(8),
            .rows = RowCounts::from_json(row.text(9)),
            .status = load_status_from(row.text(10)),
            .effects = Effects::from_json(row.text(11)),
            .provenance = {row.text(12), row.text(13), row.text(14), row.integer(15)}};
  // The rows that format 1 wrote have no id of their own.
  if (load.provenance.delivery.empty())
    load.provenance.delivery = delivery_id(load.pass, load.name, load.hash);
  return load;
}

// Visits the loads that meet the condition, newest first.
void read_loads(SqlDialect& dialect, std::string_view condition, SqlValues values,
                const std::function<Reading(Load load)>& visit) {
  const std::string sql = fmt::format("{} WHERE {} ORDER BY {}", select_loads(dialect), condition,
                                      dialect.traits.newest_first);
  dialect.read(sql, values, [&](const SqlRow& row) { return visit(load_from(row)); });
}

// PostgreSQL could not index a long name, or spell every one.
std::string place_key(std::int64_t source_id, const std::string& name, const std::string& hash) {
  return fmt::format("{} {} {}", source_id, content_hash(name), hash);
}

std::optional<Load> latest_load(SqlDialect& dialect, std::string_view condition, SqlValues values,
                                const Ledger::Filter& accept) {
  std::optional<Load> latest;
  read_loads(dialect, condition, values, [&](Load load) {
    if (load.has_rows() && accept(load)) latest = std::move(load);
    return latest ? Reading::stop : Reading::go_on;
  });
  return latest;
}

}  // namespace

Error newer_ledger(const std::string& database, std::int64_t format, std::int64_t known) {
  return Error(fmt::format(
      "database {} has ledger format {}, and this Millrace knows up to {}; upgrade Millrace",
      database, format, known));
}

std::string_view word_for(Load::Status status) {
  return kStatusWords.at(static_cast<std::size_t>(status));
}

Load::Status load_status_from(std::string_view word) {
  const auto* found = std::ranges::find(kStatusWords, word);
  return static_cast<Load::Status>(found != kStatusWords.end() ? found - kStatusWords.begin() : 0);
}

const LedgerHeader& Ledger::header() const {
  return dialect_.header();
}

std::int64_t Ledger::find_source(const Source& source) {
  return dialect_.find_source(source);
}

std::int64_t Ledger::source_id(const Source& source, std::int64_t otherwise) {
  const std::int64_t known = dialect_.find_source(source);
  return dialect_.store_source(known != 0 ? known : otherwise, source);
}

// Only this host can tell that one of its folders is gone.
bool Ledger::is_source_gone(std::int64_t source_id, const PathTest& is_gone) {
  const std::vector<std::string> paths = dialect_.source_paths(source_id);
  return !paths.empty() && std::ranges::all_of(paths, is_gone);
}

void Ledger::expect(std::span<const std::shared_ptr<const Delivery>> deliveries) {
  new_names_.clear();
  has_hash_index_ = false;
  std::vector<std::string> names;
  for (const auto& delivery : deliveries) names.push_back(as_utf8(delivery->name()));
  const auto loaded = dialect_.loaded_names(names);
  if (!loaded) return;
  new_names_.insert(names.begin(), names.end());
  for (const std::string& name : *loaded) new_names_.erase(name);
}

std::optional<Load> Ledger::latest_named(std::int64_t source_id, const std::string& name,
                                         const Filter& accept) {
  namesakes_.clear();
  if (new_names_.contains(name)) return std::nullopt;
  // Most names are new, which the index alone can tell. A server is asked for many at once.
  if (!dialect_.traits.has_parallel_writers &&
      dialect_.integer("SELECT 1 FROM _millrace_files WHERE name = $1", {name}) == 0)
    return std::nullopt;
  std::optional<Load> latest;
  const auto visit = [&](Load load) {
    if (load.name != name) return Reading::go_on;  // SQL Server overlooks blanks at the end
    if (!latest && load.has_rows() && accept(load)) latest = load;
    namesakes_.push_back(std::move(load));
    // Only the unique key needs the step's previous load, which may be older still.
    return latest && !dialect_.traits.has_parallel_writers ? Reading::stop : Reading::go_on;
  };
  try {
    read_loads(dialect_, "source_id = $1 AND name = $2", {source_id, name}, visit);
  } catch (const SqlFailure& failure) {
    if (!failure.blames_values()) throw;
    throw Refused("the database cannot store the file's name: " + failure.reason, "Rename it.");
  }
  return latest;
}

std::vector<Load> Ledger::all_named(const std::string& name) {
  namesakes_.clear();
  if (new_names_.contains(name)) return {};
  dialect_.be_alone();
  read_loads(dialect_, "name = $1", {name}, [&](Load load) {
    if (load.name == name) namesakes_.push_back(std::move(load));
    return Reading::go_on;
  });
  return namesakes_;
}

std::optional<Load> Ledger::find(std::int64_t id) {
  std::optional<Load> found;
  read_loads(dialect_, "id = $1", {id}, [&](Load load) {
    found = std::move(load);
    return Reading::stop;
  });
  return found;
}

std::set<std::int64_t> Ledger::ids_from(std::int64_t id) {
  const auto ids = dialect_.integers("SELECT id FROM _millrace_files WHERE id >= $1", {id});
  return {ids.begin(), ids.end()};
}

// A page at a time, since a server sends the whole of a result at once.
void Ledger::each_load(const std::function<bool(const std::string& name)>& is_wanted,
                       const std::function<void(Load load)>& visit) {
  const std::string sql = select_loads(dialect_) + " WHERE id > $1 ORDER BY id LIMIT 10000";
  for (std::int64_t last = 0, before = -1; last != before;) {
    before = last;
    dialect_.read(sql, {before}, [&](const SqlRow& row) {
      last = row.integer(0);
      if (is_wanted(row.text(2))) visit(load_from(row));
      return Reading::go_on;
    });
  }
}

std::optional<Load> Ledger::latest_hashed(std::int64_t source_id, const std::string& hash,
                                          const Filter& accept) {
  dialect_.be_alone();  // no key would stop two workers with a copy each
  // An index of random keys would slow every feed that does not need it, so it waits until now.
  if (!std::exchange(has_hash_index_, true)) dialect_.index_hashes();
  return latest_load(dialect_, "source_id = $1 AND hash = $2", {source_id, hash}, accept);
}

std::optional<Load> Ledger::latest_decrypted(std::int64_t source_id, const std::string& hash,
                                             const Filter& accept) {
  dialect_.be_alone();
  std::vector<std::int64_t> ids;
  for (const std::string& id : dialect_.texts(
           "SELECT value FROM _millrace_marks WHERE kind = $1 AND name BETWEEN $2 AND $3",
           {kPlainMark, hash, hash + "z"}))
    ids.push_back(std::stoll(id));
  std::ranges::sort(ids, std::greater());
  for (const std::int64_t id : ids) {
    std::optional<Load> load = find(id);
    // A file that was mended and replayed leaves the mark of its former text behind.
    if (load && load->has_rows() && load->source_id == source_id &&
        load->effects.plain.hash == hash && accept(*load))
      return load;
  }
  return std::nullopt;
}

std::optional<Load> Ledger::latest_stranded(const std::string& name, const PathTest& is_gone,
                                            const Filter& accept) {
  if (new_names_.contains(name)) return std::nullopt;
  return latest_load(dialect_, "name = $1", {name}, [&](const Load& load) {
    return accept(load) && is_source_gone(load.source_id, is_gone);
  });
}

std::int64_t Ledger::source_count() {
  return dialect_.integer("SELECT count(DISTINCT id) FROM _millrace_sources", {});
}

std::int64_t Ledger::next_id() {
  return dialect_.next_file_id(namesakes_.empty() ? 0 : namesakes_[0].id, std::ssize(new_names_));
}

void Ledger::skip_ids_to(std::int64_t id) {
  dialect_.skip_file_ids_to(id);
}

void Ledger::record(const Load& load) {
  const auto previous = std::ranges::find_if(namesakes_, [&](const Load& earlier) {
    return earlier.source_id == load.source_id && earlier.session == load.session &&
           earlier.step == load.step;
  });
  std::int64_t after_id = previous != namesakes_.end() ? previous->id : 0;
  const std::string& plain_hash = load.effects.plain.hash;
  const std::string plain_mark =
      plain_hash.empty() ? "" : fmt::format("{} {}", plain_hash, load.id);
  // A replay keeps its old id, and comes after nothing.
  if (!namesakes_.empty() && namesakes_[0].id >= load.id) {
    if (!plain_mark.empty())
      dialect_.run("DELETE FROM _millrace_marks WHERE kind = $1 AND name = $2",
                   {kPlainMark, plain_mark});
    dialect_.run("DELETE FROM _millrace_files WHERE id = $1 AND name = $2", {load.id, load.name});
    after_id = -load.id;
  }
  new_names_.erase(load.name);
  dialect_.insert_load(load, after_id);
  // Not store_value(), whose lock would keep workers from appending side by side.
  if (!plain_mark.empty())
    dialect_.append("_millrace_marks", {kPlainMark, plain_mark, std::to_string(load.id)});
}

void Ledger::amend(std::int64_t id, const RowCounts& rows, const Effects& effects) {
  dialect_.run("UPDATE _millrace_files SET row_counts = $1, effects = $2 WHERE id = $3",
               {rows.to_json(), SqlValue::null_if_empty(effects.to_json()), id});
}

void Ledger::set_status(std::int64_t id, Load::Status status) {
  dialect_.run("UPDATE _millrace_files SET status = $1 WHERE id = $2", {word_for(status), id});
}

void Ledger::revise(const Load& load) {
  dialect_.run(
      "UPDATE _millrace_files SET status = $1, delivery = $2, revision = $3 WHERE id = $4",
      {word_for(load.status), load.provenance.delivery, load.provenance.revision, load.id});
}

std::map<std::int64_t, std::int64_t> Ledger::count_rows(const std::string& table) {
  std::map<std::int64_t, std::int64_t> counts;
  const std::optional<StoredTable> stored = dialect_.tables().find(table);
  if (!stored) return counts;
  dialect_.with_scans([&] {
    counts = lineage().has_columns(table) ? rows_by_file(dialect_, *stored, "")
                                          : lineage().count_rows(table);
  });
  return counts;
}

bool Ledger::has_rows(const Load& load, const std::string& table) {
  if (load.effects.without_lineage.contains(lower(table)))
    return lineage().may_have_rows(load, table);
  if (!lineage().has_columns(table)) return !lineage().is_empty(table);
  return dialect_.has_rows(dialect_.spell_table(table) + " WHERE _file_id = $1", {load.id});
}

std::int64_t Ledger::keep_place(const Delivery& delivery, const std::string& hash,
                                const std::string& session) {
  const std::int64_t source = source_id(delivery.source());
  const std::string key = place_key(source, delivery.name(), hash);
  // A pass that is resumed refuses it again.
  if (const auto kept = stored_value(kPlaceMark, key)) return std::stoll(*kept);
  const std::int64_t id = next_id();
  const std::string value = fmt::format("{} {}", id, session);
  store_value(kPlaceMark, key, value);
  store_value(kPlaceMark, place_key(source, delivery.name(), ""), value);
  return id;
}

std::optional<std::pair<std::int64_t, std::string>> Ledger::kept_place(std::int64_t source_id,
                                                                       const std::string& name,
                                                                       const std::string& hash) {
  auto value = stored_value(kPlaceMark, place_key(source_id, name, hash));
  if (!value) value = stored_value(kPlaceMark, place_key(source_id, name, ""));
  if (!value) return std::nullopt;
  return std::pair(std::stoll(*value), value->substr(value->find(' ') + 1));
}

std::optional<std::string> Ledger::stored_value(std::string_view kind, const std::string& name) {
  dialect_.be_alone();
  return peek_value(kind, name);
}

std::optional<std::string> Ledger::peek_value(std::string_view kind, const std::string& name) {
  std::vector<std::string> values = dialect_.texts(
      "SELECT value FROM _millrace_marks WHERE kind = $1 AND name = $2", {kind, name});
  if (values.empty()) return std::nullopt;
  return std::move(values[0]);
}

std::map<std::string, std::string> Ledger::stored_values(std::string_view kind) {
  dialect_.be_alone();
  std::map<std::string, std::string> values;
  dialect_.read("SELECT name, value FROM _millrace_marks WHERE kind = $1", {kind},
                [&](const SqlRow& row) {
                  values[row.text(0)] = row.text(1);
                  return Reading::go_on;
                });
  return values;
}

void Ledger::store_value(std::string_view kind, const std::string& name,
                         const std::optional<std::string>& value) {
  dialect_.begin_change();
  dialect_.run("DELETE FROM _millrace_marks WHERE kind = $1 AND name = $2", {kind, name});
  if (value) dialect_.run("INSERT INTO _millrace_marks VALUES ($1, $2, $3)", {kind, name, *value});
}

}  // namespace millrace
