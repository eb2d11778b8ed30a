#include "tasks/readers/csv/csv_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/readers/csv/csv_sniffer.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kEndSampleBytes = 16384;

std::vector<std::string_view> lines_of_value(std::string_view value) {
  std::vector<std::string_view> lines;
  for (std::size_t end = 0; end != std::string_view::npos; value.remove_prefix(end + 1)) {
    end = value.find_first_of("\r\n");
    const bool is_inner = !lines.empty() && end != std::string_view::npos;
    if (!is_inner || !is_blank(value.substr(0, end))) lines.push_back(value.substr(0, end));
  }
  return lines;
}

}  // namespace

CsvRows::CsvRows(const Document& document, ByteStream& text, const CsvDialect& dialect,
                 CsvSyntax syntax, const KeptRow& top)
    : document_(document),
      syntax_(syntax),
      records_(text, syntax, top.line),
      width_(top.size()),
      is_quoting_set_(dialect.quote.has_value()),
      assumes_no_quotes_(!dialect.quote && syntax.quote == kNoMark) {}

void CsvRows::pass_header() {
  if (!records_.next()) {
    throw Malformed(Fault{.cause = "the file is empty, without even a header",
                          .remedy = "Have it sent again.",
                          .ends_early = true});
  }
  const auto others = records_.row().cells.subspan(1);
  if (!others.empty() &&
      std::ranges::all_of(others, [](std::string_view cell) { return cell.starts_with(' '); }))
    records_.expect_space_after_delimiter();
}

bool CsvRows::next(CellRow& row) {
  if (!records_.next()) return false;
  row = records_.row();
  if (assumes_no_quotes_ || (records_.spans_lines() && !is_quoting_set_)) check_quoting();
  return true;
}

void CsvRows::check_quoting() const {
  const CellRow row = records_.row();
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string_view cell = row.cells[column];
    if (assumes_no_quotes_ ? !is_in_quotes(cell) : !may_be_several_rows(column)) continue;
    const std::string cause =
        assumes_no_quotes_
            ? "{} is in quotes, but the quotes in earlier rows are part of their values"
            : "the quoted value {} spans lines that could each be a row";
    throw Malformed(
        fmt::format(fmt::runtime(cause), in_quotes(cell)),
        fmt::format("Set `quote: none` if quotes are part of the values, or `quote: {}` if they "
                    "enclose values.",
                    mark_name(assumes_no_quotes_ ? '"' : syntax_.quote)),
        {row.line});
  }
}

// True if, without quoting, each line of the value would be a row of the table's width that has
// figures where the others have them.
bool CsvRows::may_be_several_rows(std::size_t column) const {
  const auto cells = records_.row().cells;
  const std::vector<std::string_view> lines = lines_of_value(cells[column]);
  if (lines.size() < 2) return false;
  std::vector<std::vector<std::string_view>> rows;
  for (const std::string_view line : lines) {
    rows.push_back(split(line, syntax_.delimiter));
    // A sentence has a space after its commas, which this file's rows have not.
    const bool is_sentence =
        syntax_.delimiter != '\t' && !records_.expects_space() && rows.back().size() > 1 &&
        std::all_of(rows.back().begin() + 1, rows.back().end(),
                    [](std::string_view part) { return part.starts_with(' '); });
    if (is_sentence) return false;
  }
  const auto before = cells.first(column);
  const auto after = cells.subspan(column + 1);
  rows.front().insert(rows.front().begin(), before.begin(), before.end());
  rows.back().insert(rows.back().end(), after.begin(), after.end());
  const auto has_width = [&](const std::vector<std::string_view>& row) {
    return row.size() == width_;
  };
  if (!std::ranges::all_of(rows, has_width)) return false;
  // The key of a row is the surest sign, since other columns may mix words and figures.
  const auto starts_with_figure = [](const std::vector<std::string_view>& row) {
    return kind_of(row[0]) != CellKind::word;
  };
  return column == 0 || !is_figure(kind_of(cells[0])) ||
         std::any_of(rows.begin() + 1, rows.end(), starts_with_figure);
}

std::optional<KeptRow> CsvRows::peek_at_last() {
  std::string end;
  if (document_.rest == nullptr) {
    end = document_.head.substr(document_.head.size() -
                                std::min(document_.head.size(), kEndSampleBytes));
  } else if (Content* content = document_.content) {
    end.resize(std::min<std::uint64_t>(content->size(), kEndSampleBytes));
    if (content->read_at(content->size() - end.size(), end) != end.size()) return std::nullopt;
  }
  end.erase(end.find_last_not_of(" \r\n\x1a") + 1);
  const std::size_t line_end = end.find_last_of("\r\n");
  if (line_end == std::string::npos) return std::nullopt;
  // The bytes are not decoded. That does for the shape of a row, and UTF-16 ends in the catch.
  std::string line = end.substr(line_end + 1);
  std::ranges::replace_if(
      line, [](char c) { return !is_ascii(c); }, 'X');
  MemoryStream bytes(line);
  CsvRecords records(bytes, syntax_, 1);
  try {
    if (records.next()) return KeptRow(records.row());
  } catch (const BadData&) {
    // The line may be the end of a quoted value.
  }
  return std::nullopt;
}

}  // namespace millrace
