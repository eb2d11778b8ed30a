#include "tasks/session/sources/read_csv.h"

#include "tasks/readers/csv/csv_reader.h"
#include "tasks/readers/csv/kept_columns.h"
#include "tasks/session/sources/one_table_source.h"

namespace millrace {

std::vector<TableSpec> ReadCsv::tables(const OtherColumnNames& others) const {
  TableSpec table{.name = name, .key = csv_.key};
  for (const Named<CsvColumn>& column : csv_.columns)
    table.columns.push_back(column_read_by(column.value.parser, column.name, column.value.was,
                                           column.value.needs_value));
  for (const std::string& other : others) table.columns.push_back({other});
  return {table};
}

std::unique_ptr<RowSource> ReadCsv::source(Catalogue& catalogue, const KeptColumns& others) const {
  const std::vector<HeaderLine> lines = remembered_lines(others.lines_with_twins, name, catalogue);
  return std::make_unique<OneTableSource>(
      tables(choose_kept_columns(others.names_in_order(lines), name, catalogue))[0],
      [this, lines](const std::vector<ColumnSpec>& columns) {
        return make_csv_reader(csv_, columns, lines);
      });
}

KeptColumns ReadCsv::other_columns(Content& content) const {
  return other_csv_columns(csv_, content);
}

void ReadCsv::declare_own(Settings& settings) {
  input.declare(settings);
  csv_.declare(settings);
  declare_packing(csv_.parser, settings);
  if (settings.read_cleanly()) settings.attempt("name", [&] { check_name(name); });
}

std::unique_ptr<Step> make_read_csv_step() {
  return std::make_unique<ReadCsv>();
}

}  // namespace millrace
