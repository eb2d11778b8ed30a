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
  CsvDocument csv(document, parser_.encoding, parser_.csv, {});
  std::vector<std::size_t> places;
  place_new_columns(csv.headers(), places);
  ++documents_;
  std::string room;
  while (csv.next()) {
    if (!csv.fits()) throw BadData(csv.misfit());
    if (places.size() < csv.headers().size()) place_new_columns(csv.headers(), places);
    for (std::size_t i = 0; i < std::min(places.size(), csv.cells().size()); ++i) {
      Column& column = columns_[places[i]];
      const std::string_view value = csv.spelling().plain(csv.cells()[i], room).value_or("");
      column.guess.add(value);
      if (!is_blank(value) && value.data() != room.data()) column.is_respelled = false;
      if (value.find('.') != std::string_view::npos)
        column.shows_decimal_point |= !may_have_thousands_point(value);
    }
  }
}

void CsvDraft::place_new_columns(const std::vector<std::string>& headers,
                                 std::vector<std::size_t>& places) {
  const std::vector<std::string> names = column_names(headers);
  for (const std::string& name : std::span(names).subspan(places.size())) {
    const std::string& header = headers[places.size()];
    places.push_back(static_cast<std::size_t>(std::ranges::find(columns_, name, &Column::name) -
                                              columns_.begin()));
    if (places.back() == columns_.size())
      columns_.push_back({name, header_key(header) == header_key(name) ? "" : header});
    ++columns_[places.back()].documents;
  }
}

// The step's marks and date format hold for all its columns, so one in another spelling stays text.
ColumnType CsvDraft::type_of(const Column& column) const {
  const CsvSpelling& spelling = parser_.csv.spelling;
  const ColumnType type = column.guess.type(column.name);
  if (column.is_respelled) return type;
  if (type.kind == Kind::date && spelling.date_format) return {};
  const bool has_fraction = type.kind == Kind::real || (type.kind == Kind::decimal && type.scale > 0);
  if (has_fraction && spelling.decimal_mark != '.') return {};
  return type.kind == Kind::decimal && has_fraction && !column.shows_decimal_point ? ColumnType() : type;
}

std::string CsvDraft::finish(const std::string& indent) const {
  std::string yaml = indent + "columns:\n";
  for (const Column& column : columns_) {
    const ColumnType type = type_of(column);
    std::string more = type.kind == Kind::integer ? ", leading_zeros: false" : "";
    if (type.kind == Kind::timestamp && column.is_respelled && parser_.csv.spelling.date_format)
      more += ", format: " + yaml_text(parser_.csv.spelling.date_format->pattern());
    if (!column.header.empty()) more += ", header: " + yaml_text(column.header);
    if (column.documents < documents_) more += ", required: false";
    const std::string spelled = yaml_text(type.name());
    yaml += fmt::format("{}  {}: {}\n", indent, yaml_text(column.name),
                        more.empty() ? spelled : fmt::format("{{type: {}{}}}", spelled, more));
  }
  return yaml;
}

}  // namespace millrace
