#include "tasks/targets/postgres/postgres_dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "tasks/system/paths.h"
#include "tasks/system/text.h"
#include "tasks/targets/postgres/user_sql.h"
#include "tasks/targets/postgres/values.h"

namespace millrace::postgres {
namespace {

// A row must fit a page of 8 kB, and each value that is stored elsewhere still leaves 24 bytes.
constexpr std::size_t kAutomaticColumns = 300;
// PostgreSQL's limit of 1,600 columns, less room for ours.
constexpr std::size_t kMappedColumns = 1590;

class ResultRow final : public SqlRow {
 public:
  ResultRow(const Result& result, int row) : result_(result), row_(row) {}

  std::string text(int column) const override { return result_.text(row_, column); }
  std::int64_t integer(int column) const override { return result_.integer(row_, column); }
  bool truth(int column) const override { return result_.truth(row_, column); }

 private:
  const Result& result_;
  int row_;
};

// Spells each ? as $1, $2 and so on. One inside quotes is part of a name or a text.
std::string with_numbered_parameters(std::string_view sql) {
  std::string numbered;
  char open_quote = 0;
  int count = 0;
  for (const char c : sql) {
    if (c == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (c == '"' || c == '\'')) {
      open_quote = c;
    }
    if (c == '?' && open_quote == 0) {
      numbered += fmt::format("${}", ++count);
    } else {
      numbered += c;
    }
  }
  return numbered;
}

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

PostgresDialect::PostgresDialect(Transaction& transaction, RowIds& row_ids)
    : SqlDialect({.database = transaction.connection().database().name,
                  .product = "PostgreSQL",
                  .scratch_schema = "pg_temp",
                  // Without statistics, the planner might walk the whole primary key for its order.
                  .newest_first = "id + 0 DESC",
                  .automatic_columns = kAutomaticColumns,
                  .mapped_columns = kMappedColumns,
                  .stores_nul = false,
                  .has_parallel_writers = true}),
      transaction_(transaction),
      row_ids_(row_ids),
      tables_(transaction) {}

std::int64_t PostgresDialect::run(std::string_view sql, SqlValues values) {
  return transaction_.query(with_numbered_parameters(sql), as_parameters(values)).changes();
}

void PostgresDialect::read(std::string_view sql, SqlValues values, const RowVisitor& visit) {
  const Result result = transaction_.query(with_numbered_parameters(sql), as_parameters(values));
  for (int row = 0; row < result.size(); ++row) {
    if (visit(ResultRow(result, row)) == Reading::stop) return;
  }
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

const LedgerHeader& PostgresDialect::header() {
  return transaction_.header();
}

void PostgresDialect::skip_file_ids_to(std::int64_t id) {
  file_ids_.clear();
  run("SELECT setval('_millrace_file_ids', ?) FROM _millrace_file_ids WHERE last_value <= ?",
      {id, id});
}

// A folder has a row for each path that a host has known it by. The column `birthmark` holds
// Source::identity.
std::int64_t PostgresDialect::find_source(const Source& source) {
  return transaction_
      .query(
          "SELECT id FROM _millrace_sources WHERE path = $1 OR birthmark = nullif($2, '') "
          "ORDER BY birthmark = $2 DESC, path = $1 DESC, id DESC LIMIT 1",
          {as_utf8(source.path), source.identity})
      .integer();
}

std::int64_t PostgresDialect::store_source(std::int64_t id, const Source& source) {
  const std::string path = as_utf8(source.path);
  if (has_rows("_millrace_sources WHERE id = ? AND path = ? AND birthmark = ?",
               {id, path, source.identity}))
    return id;
  transaction_.be_alone();
  return integer(
      "INSERT INTO _millrace_sources SELECT coalesce(nullif(?::bigint, 0), max(id) + 1, 1), "
      "?, ?, ? FROM _millrace_sources RETURNING id",
      {id, path, source.identity, host_name()});
}

std::vector<std::string> PostgresDialect::source_paths(std::int64_t source_id) {
  return texts("SELECT path FROM _millrace_sources WHERE id = ? AND host = ?",
               {source_id, host_name()});
}

std::optional<std::vector<std::string>> PostgresDialect::loaded_names(
    const std::vector<std::string>& names) {
  // In a database of another encoding, one name that it cannot spell would fail them all.
  if (transaction_.query("SHOW server_encoding").text() != "UTF8") return std::nullopt;
  Array all;
  for (const std::string& name : names) all.add(name);
  return texts("SELECT DISTINCT name FROM _millrace_files WHERE name = ANY (?)", {all.literal()});
}

void PostgresDialect::insert_load(const Load& load, std::int64_t after_id) {
  static const std::string kSql =
      "COPY _millrace_files (id, source_id, size, after_id, revision, name, workflow, session, "
      "step, pass, hash, row_counts, status, delivery, replaces, parameters, effects) FROM STDIN";
  std::string& row =
      transaction_.copy(kSql, "_millrace_files", std::numeric_limits<std::size_t>::max()).rows;
  for (const std::int64_t number : {load.id, load.source_id, static_cast<std::int64_t>(load.size),
                                    after_id, load.provenance.revision}) {
    append_field(row, number);
    row += '\t';
  }
  for (const std::string& text :
       {load.name, load.workflow, load.session, load.step, load.pass, load.hash,
        load.rows.to_json(), std::string(word_for(load.status)), load.provenance.delivery,
        load.provenance.replaces, load.provenance.parameters}) {
    append_field(row, text);
    row += '\t';
  }
  append_field(row, unless_empty(load.effects.to_json()));
  row += '\n';
  transaction_.set_witness(load.id, load.pass);
  transaction_.added();
}

void PostgresDialect::insert_overwrite(std::int64_t later_id, std::int64_t earlier_id,
                                       const std::string& table, std::int64_t rows) {
  static const std::string kSql = "COPY _millrace_overwrites FROM STDIN";
  std::string& row =
      transaction_.copy(kSql, "_millrace_overwrites", std::numeric_limits<std::size_t>::max()).rows;
  row += fmt::format("{}\t{}\t", later_id, earlier_id);
  append_field(row, table);
  row += fmt::format("\t{}\n", rows);
}

void PostgresDialect::ensure_hash_index() {
  if (std::exchange(hashes_indexed_in_, transaction_.number()) == transaction_.number()) return;
  transaction_.execute(
      "CREATE INDEX IF NOT EXISTS _millrace_files_by_hash ON _millrace_files (hash)");
}

void PostgresDialect::with_scans(const std::function<void()>& action) {
  with_usual_plans(transaction_, action);
}

}  // namespace millrace::postgres
