#include "tasks/readers/document_parser.h"

#include <algorithm>

#include "tasks/readers/csv/csv_document.h"
#include "tasks/readers/csv/csv_events.h"
#include "tasks/readers/excel/sheet_choice.h"
#include "tasks/readers/excel/workbook_parts.h"
#include "tasks/readers/input/decoding_stream.h"
#include "tasks/readers/json/json_parser.h"
#include "tasks/readers/option_remedies.h"
#include "tasks/readers/xml/quick_xml_parser.h"
#include "tasks/readers/xml/streaming_xml_parser.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// One line of JSON is a whole document, or the first of JSON Lines whose writer would go on writing
// into the archived file. A line end makes that likely enough to wait where no writer can be seen.
bool may_get_more_lines(const Delivery& delivery, bool has_line_end) {
  if (delivery.is_known_closed()) return false;
  return delivery.has_writer() || (has_line_end && !delivery.settled());
}

}  // namespace

void ParserSettings::use_one_root(const std::string& name) {
  record_name = name;
  has_one_root = true;
  if (sheets.column.empty()) sheets.column = "sheet";
}

Format ParserSettings::format_for(const Document& document) const {
  if (format) return *format;
  const std::optional<Format> named = format_of(document.name);
  if (!csv.delimiter) return named.value_or(Format::xml);
  if (!named) return Format::csv;

  std::string start(document.head.substr(0, 1024));
  if (start.empty() && document.content != nullptr) {
    start.resize(1024);
    start.resize(document.content->read_at(0, start));
  }
  if (starts_like_workbook(start)) return *named;
  const std::size_t first_mark = start.find_first_of(std::string("<{[\n") + *csv.delimiter);
  return first_mark != std::string::npos && start[first_mark] == *csv.delimiter ? Format::csv
                                                                                : *named;
}

bool ParserSettings::wants_member(std::string_view name) const {
  if (members.empty()) return format_of(name) && (!format || format_of(name) == format);
  return std::ranges::any_of(members, [&](const std::string& pattern) {
    return glob_matches(pattern, std::string(name)) ||
           glob_matches(pattern, std::string(file_name_of(name)));
  });
}

void DocumentParser::parse(Content& content, const std::function<DocumentEvents&()>& restart,
                           RowBuffer* rows) {
  try {
    parse_all(content, restart(), rows, false);
  } catch (const ReadCarefully&) {
    parse_all(content, restart(), rows, true);
  }
}

void DocumentParser::parse_all(Content& content, DocumentEvents& events, RowBuffer* rows,
                               bool carefully) {
  visit(content, rows, [&](const Document& document) {
    const Format format = settings_.format_for(document);
    if (format == Format::xml) return parse_xml(document, events, rows, carefully);
    if (format == Format::json) return parse_json(document, events, rows);
    read_tables(document, format, events.known_headers(), rows, [&](TableDocument& table) {
      report_table(table,
                   {.file = document.name,
                    .root = settings_.record_name,
                    .root_is_fixed = settings_.has_one_root,
                    .sheet = table.sheet()},
                   events, rows);
    });
  });
}

void DocumentParser::visit(Content& content, RowBuffer* rows,
                           const std::function<void(const Document&)>& read) {
  workbook_budget_.emplace(content.size(), settings_.max_expansion);
  stop_ = &content.stop();
  try {
    unpack(content, rows, read);
  } catch (BadData& bad) {
    if (settings_.are_options) bad.fault.remedy = with_options_for_settings(bad.fault.remedy);
    throw;
  }
}

void DocumentParser::read_tables(const Document& document, Format format, const KnownHeaders& known,
                                 RowBuffer* rows, const std::function<void(TableDocument&)>& read) {
  if (format == Format::excel) {
    return read_sheets(
        document, {settings_.sheets, settings_.csv, known, workbook_budget_.value(), *stop_, rows},
        read);
  }
  CsvDocument csv(document, settings_.encoding, settings_.csv, known);
  read(csv);
}

void DocumentParser::unpack(Content& content, RowBuffer* rows,
                            const std::function<void(const Document&)>& read) {
  unpacker_.visit(
      content, {.wants_member = [&](std::string_view name) { return settings_.wants_member(name); },
                .begin_member =
                    [&](const std::string& name) {
                      if (rows != nullptr) rows->begin_member(name);
                    },
                .skip_member =
                    [&](const std::string& name) {
                      if (rows != nullptr) rows->left_out(std::string(kMemberRemark) + name);
                    },
                .read = std::cref(read)});
}

void DocumentParser::parse_xml(const Document& document, DocumentEvents& events,
                               const RowBuffer* rows, bool carefully) const {
  const bool may_hurry = !carefully && !settings_.encoding && !settings_.schema;
  // Only a third of the work on XML can be shared out. On two cores, that costs more than it saves.
  const std::size_t threads = rows != nullptr && rows->threads > 2 ? rows->threads : 1;
  const QuickXmlOptions quick{settings_.dtd.get(), threads};
  if (may_hurry && parse_xml_quickly(document.head, document.rest, events, quick)) return;

  MemoryStream bytes = document.stream();
  const XmlOptions options{settings_.encoding.has_value(),
                           settings_.schema ? &settings_.schema->validator() : nullptr,
                           settings_.dtd.get()};
  if (!settings_.encoding) return parse_xml_stream(bytes, events, options);
  DecodingStream decoded(bytes, *settings_.encoding);
  parse_xml_stream(decoded, events, options);
}

void DocumentParser::parse_json(const Document& document, DocumentEvents& events,
                                RowBuffer* rows) const {
  const Delivery* unsealed = document.unsealed;
  const JsonOptions options{
      .root = settings_.record_name,
      .on_lines = [&] { document.require_settled(); },
      .on_one_line =
          [&](bool has_line_end) {
            if (unsealed != nullptr && may_get_more_lines(*unsealed, has_line_end))
              throw StillArriving();
          },
      .make_shredder = make_shredder_,
      .rows = rows};
  if (names_json_lines(document.name)) options.on_lines();

  MemoryStream bytes = document.stream();
  TextStream text(bytes, settings_.encoding);
  parse_json_stream(text, events, options);
}

}  // namespace millrace
