#include "tasks/readers/csv/csv_events.h"

#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/csv/plain_columns.h"

namespace millrace {
namespace {

class TableLocator final : public Locator {
 public:
  explicit TableLocator(const TableDocument& table) : table_(table) {}
  Position position() const override { return {table_.line()}; }

 private:
  const TableDocument& table_;
};

void report_row(const TableDocument& table, const StartTag& record, std::span<const StartTag> tags,
                DocumentEvents& events) {
  std::string room;
  events.start(record);
  for (std::size_t i = 0; i < tags.size(); ++i) {
    if (table.is_plain()) {
      events.leaf(tags[i], i < table.cells().size() ? table.cells()[i] : "");
    } else if (const auto value = table.plain_value(i, room)) {
      events.leaf(tags[i], *value);
    } else {
      events.start({.name = tags[i].name, .nil = true});
      events.end();
    }
  }
  events.end();
}

// Tells the present row and those after it, until the table ends or gets a further column. Returns
// false at its end.
bool report_rows(TableDocument& table, const TableNames& names, DocumentEvents& events,
                 RowBuffer* rows, bool is_one_enough) {
  std::vector<StartTag> tags;
  tags.reserve(names.columns.size());
  for (const std::string& name : names.columns) tags.push_back({.name = {name}});
  const StartTag record{.name = {names.root}, .form = StartTag::Form::list_item};
  const PlainColumns* plain = nullptr;
  for (bool is_first = true; table.headers().size() == tags.size(); is_first = false) {
    if (!table.fits()) throw BadData(table.misfit());
    if (plain == nullptr || !plain->add_row(table.cells(), table.line(), *rows))
      report_row(table, record, tags, events);
    if (is_first && rows != nullptr && table.is_plain()) plain = events.plain_columns(names);
    if (plain != nullptr) table.add_plain_rows(*plain, *rows);
    if (is_one_enough || !table.next()) return false;
  }
  return true;
}

}  // namespace

void report_table(TableDocument& table, TableHead head, DocumentEvents& events, RowBuffer* rows) {
  const TableLocator locator(table);
  events.begin_document({.locator = &locator, .json = true});
  const bool is_one_enough =
      table.is_large() && table.unnamed_columns() == 0 && !events.needs_all_rows();
  // A table without rows changes no layout.
  for (bool has_row = table.next(); has_row;) {
    head.headers = table.headers();
    head.at = {table.header_line()};
    std::optional<TableNames> names = table.placing_faults([&] { return events.name_table(head); });
    if (!names) names = {std::string(head.root), column_names(head.headers)};
    has_row = report_rows(table, *names, events, rows, is_one_enough);
  }
  events.end_document();
  if (rows != nullptr) table.report(*rows);
}

}  // namespace millrace
