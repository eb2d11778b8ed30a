#include "tasks/readers/csv/csv_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/readers/csv/csv_sniffer.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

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

CsvRows::CsvRows(ByteStream& text, const CsvDialect& dialect, CsvSyntax syntax, const KeptRow& top)
    : syntax_(syntax),
      records_(text, syntax, top.line),
      width_(top.size()),
      is_quoting_set_(dialect.quote.has_value()),
      assumes_no_quotes_(!dialect.quote && syntax.quote == kNoMark) {}

CsvRows::CsvRows(ByteStream& piece, const CsvRows& whole)
    : syntax_(whole.syntax_),
      records_(piece, syntax_, 1),
      width_(whole.width_),
      is_quoting_set_(whole.is_quoting_set_),
      assumes_no_quotes_(whole.assumes_no_quotes_) {
  if (whole.records_.expects_space()) records_.expect_space_after_delimiter();
}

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

}  // namespace millrace
