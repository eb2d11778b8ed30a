#include "tasks/targets/conformance/bench.h"

#include <algorithm>

#include <fmt/core.h>

#include "tasks/rows/value_parser.h"
#include "tasks/system/clock.h"
#include "tasks/system/text.h"
#include "tasks/targets/sql/unique_word.h"
#include "tasks/targets/table_edits.h"

namespace millrace::conformance {
namespace {

constexpr std::string_view kTableStart = "_millrace_probe_";

std::int64_t hour_now() {
  return std::chrono::duration_cast<std::chrono::hours>(now().time_since_epoch()).count();
}

}  // namespace

Bench::Bench(const Opener& open, const StopFlag& stop)
    : open_(open),
      stop_(stop),
      prefix_(fmt::format("{}{}_{}_", kTableStart, hour_now(), unique_word())),
      sink_(open()) {}

void Bench::cut_off() {
  sink_.reset();
  sink_ = open_();
}

void Bench::drop_tables() {
  begin();
  for (const std::string& table : sink_->catalogue().taken_names()) {
    if (!table.starts_with(kTableStart)) continue;
    if (!table.starts_with(prefix_) && std::atoll(&table[kTableStart.size()]) + 1 >= hour_now())
      continue;
    // Indexes have names too.
    if (table.ends_with("_t")) sink_->catalogue().edits().drop_table(table);
  }
  sink_->commit();
}

TableSpec Bench::table(std::string_view word, const std::vector<std::string>& columns) const {
  TableSpec spec{.name = name(word) + "_t"};
  for (const std::string& column : columns) {
    const std::vector<std::string_view> parts = split(column, ' ');
    spec.columns.push_back({std::string(parts[0]), ColumnType::parse(parts[1]).value()});
  }
  return spec;
}

bool Bench::has_table(const TableSpec& table) {
  return std::ranges::count(sink_->catalogue().taken_names(), table.name) > 0;
}

Written Bench::load(std::int64_t file_id, const std::vector<TableSpec>& tables,
                    const std::vector<std::vector<Row>>& rows) {
  const std::string tag = "probe";
  sink_->change_tables(tables);
  const std::unique_ptr<RowWriter> writer = sink_->open_writer(tables);
  writer->begin_file({file_id}, tag);
  std::int64_t last_id = 0;
  for (std::size_t table = 0; table < rows.size(); ++table) {
    RowBatch batch;
    for (Row row : rows[table]) {
      row.links.id = ++last_id;
      batch.start_row(row.links);
      for (std::size_t column = 0; column < row.values.size(); ++column) {
        const Value& value = row.values[column];
        if (!value) batch.add_null();
        if (value && !ValueParser{tables[table].columns[column].type}.add(*value, batch))
          throw Error("the probe cannot read its own value " + in_quotes(*value));
      }
    }
    writer->write(table, batch, tag);
  }
  return writer->end_file();
}

std::string Bench::ask(const TableSpec& table, std::string_view sql) {
  std::vector<std::string> lines;
  const auto add = [&](const RowBatch& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::vector<std::string> values;
      for (std::size_t column = 0; column < rows.width(); ++column)
        values.push_back(cell_text(rows.cell(row, column)));
      lines.push_back(join(values, "|"));
    }
  };
  UserSql& database = sink_->sql();
  database.query(
      database.spell_own_query(fmt::format(fmt::runtime(sql), database.spell_table(table.name))),
      stop_, {[](const std::vector<std::string>& /*names*/) {}, add});
  return join(lines, " ");
}

std::string Bench::select(const TableSpec& table, std::string_view columns) {
  return ask(table, fmt::format("SELECT {} FROM {{}} ORDER BY _id", columns));
}

std::string Bench::columns_of(const TableSpec& table) {
  std::vector<std::string> found;
  const auto note = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (!name.starts_with('_')) found.push_back(lower(name));
    }
  };
  UserSql& database = sink_->sql();
  database.query("SELECT * FROM " + database.spell_table(table.name), stop_,
                 {note, [](const RowBatch& /*rows*/) {}});
  std::ranges::sort(found);
  return join(found, " ");
}

void expect(std::string_view what, const std::string& found, const std::string& wanted) {
  if (found != wanted)
    throw Breach(fmt::format("{} gave {}, not {}", what, in_quotes(found), in_quotes(wanted)));
}

}  // namespace millrace::conformance
