#include "tasks/readers/draft/csv_draft.h"

#include <fmt/core.h>

#include "tasks/readers/csv/csv_document.h"
#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/draft/yaml_text.h"
#include "tasks/rows/value_parser.h"

namespace millrace {

std::vector<std::string> sample_headers(const Document& document, const ParserSettings& parser) {
  return CsvDocument(document, parser.encoding, parser.csv, {}).headers();
}

void CsvDraft::add_sample(const Delivery& sample, const StopFlag& stop) {
  std::vector<char> buffer;
  Content content(sample, buffer, stop);
  DocumentParser(parser_).visit(content, nullptr,
                                [&](const Document& document) { add_document(document); });
}

void CsvDraft::add_document(const Document& document) {
  CsvDialect dialect = parser_.csv;
  dialect.takes_total_row = true;
  CsvDocument csv(document, parser_.encoding, dialect, {});
  std::vector<std::size_t> places;
  for (const std::string& name : column_names(csv.headers())) {
    const std::string& header = csv.headers()[places.size()];
    places.push_back(static_cast<std::size_t>(std::ranges::find(columns_, name, &Column::name) -
                                              columns_.begin()));
    if (places.back() == columns_.size())
      columns_.push_back({name, header_key(header) == header_key(name) ? "" : header});
    ++columns_[places.back()].documents;
  }
  ++documents_;
  while (csv.next()) {
    if (!csv.total_label().empty()) continue;
    if (!csv.fits()) throw BadData(csv.misfit());
    for (std::size_t i = 0; i < places.size(); ++i) {
      Column& column = columns_[places[i]];
      const std::string_view value = csv.cells()[i];
      column.guess.add(value);
      if (value.find('.') != std::string_view::npos)
        column.shows_decimal_point |= !may_have_thousands_point(value);
    }
  }
  if (!csv.total_label().empty()) trailer_ = csv.total_label();
}

std::string CsvDraft::finish(const std::string& indent) const {
  std::string yaml = indent + "columns:\n";
  for (const Column& column : columns_) {
    ColumnType type = column.guess.type(column.name);
    if (type.kind == Kind::decimal && type.scale > 0 && !column.shows_decimal_point) type = {};
    std::string more = type.kind == Kind::integer ? ", leading_zeros: false" : "";
    if (!column.header.empty()) more += ", header: " + yaml_text(column.header);
    if (column.documents < documents_) more += ", required: false";
    const std::string spelled = yaml_text(type.name());
    yaml += fmt::format("{}  {}: {}\n", indent, yaml_text(column.name),
                        more.empty() ? spelled : fmt::format("{{type: {}{}}}", spelled, more));
  }
  if (!trailer_.empty())
    yaml += fmt::format("{}expect: {{trailer: {}}}\n", indent, yaml_text(trailer_));
  return yaml;
}

}  // namespace millrace
