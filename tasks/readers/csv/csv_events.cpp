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

}  // namespace

void report_csv(CsvDocument& csv, TableHead head, DocumentEvents& events, RowBuffer* rows) {
  if (rows != nullptr) csv.report_titles(*rows);
  const CsvLocator locator(csv);
  events.begin_document({.locator = &locator, .json = true});
  // A table without rows changes no layout.
  if (!csv.next()) return events.end_document();

  head.headers = csv.headers();
  head.at = {csv.header_line()};
  std::optional<TableNames> names = events.name_table(head);
  if (!names) names = {std::string(head.root), column_names(head.headers)};
  std::vector<StartTag> tags;
  tags.reserve(names->columns.size());
  for (const std::string& name : names->columns) tags.push_back({.name = {name}});
  const StartTag record{.name = {names->root}, .form = StartTag::Form::list_item};
  do {
    if (!csv.fits()) throw BadData(csv.misfit());
    events.start(record);
    for (std::size_t i = 0; i < tags.size(); ++i)
      events.leaf(tags[i], i < csv.cells().size() ? csv.cells()[i] : "");
    events.end();
  } while (csv.next());
  events.end_document();
}

}  // namespace millrace
