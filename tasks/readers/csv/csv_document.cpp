#include "tasks/readers/csv/csv_document.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/readers/csv/csv_pieces.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kFirstSampleBytes = 4096;
constexpr std::size_t kSampleBytes = std::size_t{256} * 1024;

MemoryStream once_settled(const Document& document) {
  document.require_settled();
  return document.stream();
}

// The sample must reach past the header, however long that is, and however far down it is said to
// be.
bool is_enough(std::string_view sample, std::int64_t header_line) {
  if (sample.size() < kSampleBytes) return false;
  if (sample.size() >= kMaxValueBytes / 4) return true;
  if (header_line <= 1) return sample.find_first_of("\r\n") != std::string_view::npos;
  return std::max(std::ranges::count(sample, '\n'), std::ranges::count(sample, '\r')) >=
         header_line;
}

CsvOpening open_text(ByteStream& text, std::string& sample, const CsvDialect& dialect,
                     const KnownHeaders& known) {
  bool is_whole = false;
  for (std::size_t size = kFirstSampleBytes;
       !is_whole && !is_enough(sample, dialect.table.header_line); size *= 4) {
    const std::size_t kept = sample.size();
    sample.resize(size);
    sample.resize(kept + text.fill(std::span(sample).subspan(kept)));
    is_whole = sample.size() < size;
  }
  CsvOpening opening = sniff_csv(sample, is_whole, dialect, known);
  if (!dialect.table.has_header && known.are_declared() && known.size() > 0) {
    opening.table.width = known.headers().size();
    opening.table.most_cells = std::max(opening.table.most_cells, opening.table.width);
  }
  return opening;
}

}  // namespace

CsvDocument::CsvDocument(const Document& document, const std::optional<std::string>& encoding,
                         const CsvDialect& dialect, const KnownHeaders& known)
    : TableDocument(dialect.spelling),
      dialect_(dialect),
      bytes_(once_settled(document)),
      text_(bytes_, encoding),
      opening_(open_text(text_, sample_, dialect, known)),
      table_(std::string_view(sample_).substr(opening_.offset), &text_),
      pieces_(table_),
      rows_(pieces_, dialect, opening_.syntax, opening_.top),
      body_(rows_, opening_.top, opening_.table, dialect.table) {
  header_line_ = opening_.top.line;
  if (!dialect.table.has_header) {
    if (known.are_declared()) headers_ = known.headers();
    while (headers_.size() < body_.width())
      headers_.push_back(fmt::format("column_{}", headers_.size() + 1));
    return;
  }
  rows_.pass_header();
  if (opening_.top.cells.empty()) {
    throw Malformed("no header could be read near the start of the file",
                    "Look for a quote that is never closed, or set `header_line`.",
                    {opening_.top.line});
  }
  for (const std::string& cell : std::span(opening_.top.cells).first(body_.width()))
    headers_.emplace_back(trim(cell));
}

bool CsvDocument::next() {
  if (!body_.next()) return false;
  if (body_.width() != headers_.size()) headers_.resize(body_.width());
  cells_ = body_.row().cells;
  line_ = body_.row().line;
  fits_ = body_.fits();
  return true;
}

void CsvDocument::add_plain_rows(const PlainColumns& columns, RowBuffer& rows) {
  if (pieces_.is_due(line_) && body_.is_skimming())
    read_csv_pieces(pieces_, rows_, body_, columns, rows);
}

std::size_t CsvDocument::unnamed_columns() const {
  return opening_.table.may_widen ? opening_.top.size() - headers_.size() : 0;
}

bool CsvDocument::is_large() const {
  return sample_.size() >= kSampleBytes;
}

Fault CsvDocument::misfit() const {
  const bool has_header = dialect_.table.has_header;
  const std::string cause = fmt::format(
      "the row that starts with {} has {} between {}, and {} {}", in_quotes(cells()[0]),
      counted(std::ssize(cells()), "value"), mark_name(delimiter()),
      has_header ? fmt::format("the header in line {} has", header_line()) : "the table has",
      headers_.size());
  return {cause,
          cells().size() > headers_.size()
              ? "Put values that contain the delimiter in quotes, or set `delimiter` or "
                "`header_line`. If the row is part of a footer, set `footer_rows`."
              : "If the row is part of a footer, set `footer_rows`. If the sender leaves out empty "
                "last values, set `short_rows: pad`. Otherwise check `delimiter` and `escape`; or "
                "the file may "
                "be cut off.",
          {line()}};
}

void CsvDocument::report(RowBuffer& rows) const {
  const CsvSyntax& syntax = opening_.syntax;
  std::string how =
      "delimiter " + mark_name(syntax.delimiter) + ", quote " + mark_name(syntax.quote);
  if (syntax.escape != kNoMark) how += ", escape " + mark_name(syntax.escape);
  how += dialect_.table.has_header ? ", header in line " : ", no header, first row in line ";
  how += std::to_string(header_line());
  report_passed_over({how, "line"}, opening_.above, body_.passed_over(), rows);
}

}  // namespace millrace
