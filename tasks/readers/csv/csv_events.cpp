#include "tasks/readers/csv/csv_events.h"

#include "tasks/readers/csv/csv_names.h"

namespace millrace {
namespace {

class CsvLocator final : public Locator {
 public:
  explicit CsvLocator(const CsvDocument& csv) : csv_(csv) {}
  Position position() const override { return {csv_.line()}; }

 private:
  const CsvDocument& csv_;
};

// Tells the present row and those after it, until the table ends or gets a further column. Returns
// false at its end.
bool report_rows(CsvDocument& csv, const TableNames& names, DocumentEvents& events) {
  std::vector<StartTag> tags;
  tags.reserve(names.columns.size());
  for (const std::string& name : names.columns) tags.push_back({.name = {name}});
  const StartTag record{.name = {names.root}, .form = StartTag::Form::list_item};
  const CsvSpelling& spelling = csv.spelling();
  const bool is_plain = spelling.is_plain();
  std::string room;
  while (csv.headers().size() == tags.size()) {
    if (!csv.fits()) throw BadData(csv.misfit());
    events.start(record);
    const auto cells = csv.cells();
    for (std::size_t i = 0; i < tags.size(); ++i) {
      const std::string_view cell = i < cells.size() ? cells[i] : "";
      if (is_plain) {
        events.leaf(tags[i], cell);
      } else if (const auto value = spelling.plain(cell, room)) {
        events.leaf(tags[i], *value);
      } else {
        events.start({.name = tags[i].name, .nil = true});
        events.end();
      }
    }
    events.end();
    if (!csv.next()) return false;
  }
  return true;
}

}  // namespace

void report_csv(CsvDocument& csv, TableHead head, DocumentEvents& events, RowBuffer* rows) {
  const CsvLocator locator(csv);
  events.begin_document({.locator = &locator, .json = true});
  // A table without rows changes no layout.
  for (bool has_row = csv.next(); has_row;) {
    head.headers = csv.headers();
    head.at = {csv.header_line()};
    std::optional<TableNames> names = events.name_table(head);
    if (!names) names = {std::string(head.root), column_names(head.headers)};
    has_row = report_rows(csv, *names, events);
  }
  events.end_document();
  if (rows != nullptr) csv.report(*rows);
}

}  // namespace millrace
