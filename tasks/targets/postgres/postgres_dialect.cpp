#include "tasks/targets/postgres/postgres_dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "tasks/system/paths.h"
#include "tasks/system/text.h"
#include "tasks/targets/postgres/table_writer.h"

namespace millrace::postgres {
namespace {

// A row must fit a page of 8 kB, and each value that is stored elsewhere still leaves 24 bytes.
constexpr std::size_t kAutomaticColumns = 300;
// PostgreSQL's limit of 1,600 columns, less room for ours.
constexpr std::size_t kMappedColumns = 1590;
constexpr std::size_t kAfterUsersTables = std::numeric_limits<std::size_t>::max();

Parameters as_parameters(SqlValues values) {
  Parameters parameters;
  for (const SqlValue& each : values) {
    if (const auto* number = std::get_if<std::int64_t>(&each.value)) {
      parameters.emplace_back(*number);
    } else if (const auto* text = std::get_if<std::string_view>(&each.value)) {
      parameters.emplace_back(*text);
    } else {
      parameters.emplace_back(std::optional<std::string>());
    }
  }
  return parameters;
}

}  // namespace

PostgresDialect::PostgresDialect(const DatabaseSetting& database, bool rehearses)
    : SqlDialect({.database = database.name,
                  .product = "PostgreSQL",
                  .scratch_schema = "pg_temp",
                  .scratch_options = "ON COMMIT DELETE ROWS",
                  // Without statistics, the planner might walk the whole primary key for its order.
                  .newest_first = "id + 0 DESC",
                  .automatic_columns = kAutomaticColumns,
                  .mapped_columns = kMappedColumns,
                  .stores_nul = false,
                  .has_parallel_writers = true}),
      transaction_(database, rehearses) {}

std::int64_t PostgresDialect::run(std::string_view sql, SqlValues values) {
  return transaction_.query(std::string(sql), as_parameters(values)).changes();
}

void PostgresDialect::read(std::string_view sql, SqlValues values, const RowVisitor& visit) {
  const Result result = transaction_.query(std::string(sql), as_parameters(values));
  for (int row = 0; row < result.size(); ++row) {
    if (visit({[&](int column) { return result.view(row, column); }}) == Reading::stop) return;
  }
}

void PostgresDialect::append(std::string_view into, SqlValues values) {
  const std::string table(into.substr(0, into.find(' ')));
  std::string& rows =
      transaction_.copy(fmt::format("COPY {} FROM STDIN", into), table, kAfterUsersTables).rows;
  for (const Parameter& field : as_parameters(values)) {
    append_field(rows, field.text);
    rows += '\t';
  }
  rows.back() = '\n';
}

std::int64_t PostgresDialect::next_file_id(std::int64_t above, std::int64_t expected) {
  if (std::exchange(file_ids_drawn_in_, transaction_.number()) != transaction_.number())
    file_ids_.clear();
  // An id that was drawn ahead can be lower than one that another worker has used since.
  if (!file_ids_.empty() && file_ids_.front() < above) file_ids_.clear();
  if (file_ids_.empty()) {
    const Result drawn = transaction_.connection().query(
        "SELECT nextval('_millrace_file_ids') FROM generate_series(1, $1)",
        {std::max<std::int64_t>(std::min(file_ids_drawn_ / 2, expected), 1)});
    for (int row = 0; row < drawn.size(); ++row) file_ids_.push_back(drawn.integer(row));
    file_ids_drawn_ += drawn.size();
  }
  const std::int64_t id = file_ids_.front();
  file_ids_.pop_front();
  return id;
}

std::string PostgresDialect::reserve_row_ids(std::int64_t count) {
  const std::int64_t before = row_ids_.last();
  row_ids_.use_up_to(before + count);
  return row_ids_.id_of(fmt::format("(n + {})", before), before);
}

std::vector<std::unique_ptr<BulkWriter>> PostgresDialect::open_writers(
    std::span<const TargetTable> tables) {
  std::vector<std::unique_ptr<BulkWriter>> writers;
  for (const TargetTable& table : tables)
    writers.push_back(
        std::make_unique<TableWriter>(transaction_, tables_, row_ids_, table, writers.size()));
  return writers;
}

void PostgresDialect::skip_file_ids_to(std::int64_t id) {
  file_ids_.clear();
  run("SELECT setval('_millrace_file_ids', $1) FROM _millrace_file_ids WHERE last_value <= $1",
      {id});
}

// A folder has a row for each path that a host has known it by. The column `birthmark` holds
// Source::identity.
std::int64_t PostgresDialect::find_source(const Source& source) {
  return integer(
      "SELECT id FROM _millrace_sources WHERE path = $1 OR birthmark = nullif($2, '') "
      "ORDER BY birthmark = $2 DESC, path = $1 DESC, id DESC LIMIT 1",
      {as_utf8(source.path), source.identity});
}

std::int64_t PostgresDialect::store_source(std::int64_t id, const Source& source) {
  const std::string path = as_utf8(source.path);
  if (has_rows("_millrace_sources WHERE id = $1 AND path = $2 AND birthmark = $3",
               {id, path, source.identity}))
    return id;
  transaction_.be_alone();
  return integer(
      "INSERT INTO _millrace_sources SELECT coalesce(nullif($1::bigint, 0), max(id) + 1, 1), "
      "$2, $3, $4 FROM _millrace_sources RETURNING id",
      {id, path, source.identity, host_name()});
}

std::vector<std::string> PostgresDialect::source_paths(std::int64_t source_id) {
  return texts("SELECT path FROM _millrace_sources WHERE id = $1 AND host = $2",
               {source_id, host_name()});
}

std::optional<std::vector<std::string>> PostgresDialect::loaded_names(
    const std::vector<std::string>& names) {
  // In a database of another encoding, one name that it cannot spell would fail them all.
  if (transaction_.query("SHOW server_encoding").text() != "UTF8") return std::nullopt;
  Array all;
  for (const std::string& name : names) all.add(name);
  return texts("SELECT DISTINCT name FROM _millrace_files WHERE name = ANY ($1)", {all.literal()});
}

void PostgresDialect::insert_load(const Load& load, std::int64_t after_id) {
  append(
      "_millrace_files (id, source_id, size, after_id, revision, name, workflow, session, "
      "step, pass, hash, row_counts, status, delivery, replaces, parameters, effects)",
      {load.id, load.source_id, load.size, after_id, load.provenance.revision, load.name,
       load.workflow, load.session, load.step, load.pass, load.hash, load.rows.to_json(),
       word_for(load.status), load.provenance.delivery, load.provenance.replaces,
       load.provenance.parameters, SqlValue::null_if_empty(load.effects.to_json())});
  transaction_.set_witness(load.id, load.pass);
  transaction_.added();
}

void PostgresDialect::with_scans(const std::function<void()>& action) {
  transaction_.execute(kUsualPlans);
  action();
  transaction_.execute(kPlansByKey);
}

}  // namespace millrace::postgres
