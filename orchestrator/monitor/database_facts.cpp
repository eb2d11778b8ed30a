#include "orchestrator/monitor/database_facts.h"

#include <fmt/core.h>

#include "tasks/system/text.h"
#include "tasks/targets/sink_pool.h"
#include "tasks/targets/sql/dialect.h"
#include "tasks/targets/sql/table_dialect.h"

namespace millrace {
namespace {

struct TextRows {
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};

TextRows ask_for_text(Queryable& database, const std::string& sql, const StopFlag& stop) {
  TextRows result;
  const auto add = [&](const RowBatch& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::vector<std::string>& texts = result.rows.emplace_back();
      for (std::size_t column = 0; column < rows.width(); ++column)
        texts.push_back(cell_text(rows.cell(row, column)));
    }
  };
  database.query(database.spell_own_query(sql), stop,
                 {[&](const std::vector<std::string>& names) { result.columns = names; }, add});
  return result;
}

}  // namespace

DatabaseFacts::DatabaseFacts(const DatabaseSetting& database)
    : dialect_(open_dialect(database, patience_, SinkPool::Mode::reading)) {
  dialect_->transactions().begin(patience_, Access::reading, nullptr);
}

DatabaseFacts::~DatabaseFacts() {
  dialect_->transactions().rollback();
}

std::vector<LayoutEntry> DatabaseFacts::layout_changes(std::int64_t most) {
  const TextRows found = ask_for_text(
      *dialect_,
      fmt::format(
          "SELECT changed_at, file, path, change FROM _millrace_changes ORDER BY id DESC LIMIT {}",
          most),
      patience_);
  std::vector<LayoutEntry> changes;
  changes.reserve(found.rows.size());
  for (const std::vector<std::string>& row : found.rows)
    changes.push_back({std::string(row[0]).replace(10, 1, "T"), row[1], row[2], row[3]});
  return changes;
}

TableFacts DatabaseFacts::table(const std::string& name, bool counts_rows) {
  TableDialect& tables = dialect_->tables();
  const std::optional<StoredTable> table = tables.find(name);
  if (!table || !table->is_readable) return {};
  TableFacts facts{ask_for_text(*dialect_,
                                fmt::format("SELECT * FROM {} WHERE 1 = 0", table->sql_name),
                                patience_)
                       .columns};
  TableDialect::Columns stored = tables.columns(*table);
  // SQLite's own types do not tell a decimal or a date from text, so the notes come first.
  const std::map<std::string, ColumnSpec> noted = tables.noted_types(*table);
  for (const std::string& column : facts.columns) {
    const auto note = noted.find(lower(column));
    facts.types.push_back(note != noted.end() ? note->second.type.name()
                                              : lower(stored[lower(column)].declared));
  }
  if (!counts_rows) return facts;
  facts.rows = std::stoll(
      ask_for_text(*dialect_,
                   fmt::format("SELECT count(*) FROM (SELECT 1 AS one FROM {} LIMIT {}) some_rows",
                               table->sql_name, TableFacts::kMostCounted + 1),
                   patience_)
          .rows.at(0)
          .at(0));
  return facts;
}

std::vector<RejectedRow> DatabaseFacts::rejected_rows(const std::string& table,
                                                      const std::string& workflow,
                                                      const RejectsQuery& query) {
  TableDialect& tables = dialect_->tables();
  const std::optional<StoredTable> found = tables.find(table);
  std::vector<RejectedRow> rows;
  if (!found) return rows;
  const auto column = [&](std::string_view name) {
    return "r." + tables.quote(tables.stored_name(name));
  };
  // A filter that was not given compares the workflow's name once more, so the values stay the
  // same.
  const std::string sql = fmt::format(
      "SELECT {0}, {1}, {2}, {3}, {4}, {5} FROM {6} r WHERE {0} < $1 AND EXISTS (SELECT 1 FROM "
      "_millrace_files f WHERE f.id = {7} AND f.workflow = $2 AND {8} = $3 AND {9} = $4) ORDER BY "
      "{0} DESC LIMIT {10}",
      column("_id"), column("_file"), column("line"), column("step"), column("reason"),
      column("data"), found->sql_name, column("_file_id"), query.delivery ? "f.name" : "f.workflow",
      query.step ? column("step") : "f.workflow", query.limit);
  dialect_->read(sql,
                 {query.before.value_or(INT64_MAX), workflow, query.delivery.value_or(workflow),
                  query.step.value_or(workflow)},
                 [&](const SqlRow& row) {
                   rows.push_back({row.integer(0), row.text(1), row.integer(2), row.text(3),
                                   row.text(4), row.text(5)});
                   return SqlConnection::Reading::go_on;
                 });
  return rows;
}

}  // namespace millrace
