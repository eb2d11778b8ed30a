#include "tasks/readers/table/table_finder.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/readers/table/dominant_block.h"
#include "tasks/readers/table/header_evidence.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::string_view kSayHeaderLine =
    "Set `header_line` to the header's line, or `header: false` if the file has no header.";

constexpr std::size_t kLongerThanDetails = 25;  // rows
constexpr std::size_t kMostLabelRows = 3;

enum class FoundBy { setting, declared_columns, earlier_files, shape };

// Looks for a second reading of the rows around a supposed header.
class HeaderDoubts {
 public:
  HeaderDoubts(std::span<const KeptRow> rows, std::size_t top, FoundBy found_by)
      : rows_(rows), top_(top), header_(rows[top]), evidence_(rows, top), found_by_(found_by) {}

  // The index of the header of another table above this one.
  std::optional<std::size_t> table_above() const {
    if (found_by_ == FoundBy::declared_columns) return std::nullopt;
    for (std::size_t index = 0; index + 1 < top_; ++index) {
      if (starts_table(index)) return index;
    }
    return std::nullopt;
  }

  std::optional<Fault> first(const FinderSettings& settings) const {
    if (found_by_ == FoundBy::shape) {
      if (auto doubt = about_header()) return doubt;
    }
    for (std::size_t index = 0; index < top_; ++index) {
      if (!could_be_data(index)) continue;
      return Fault{
          fmt::format("this row looks like data, but the header comes only in line {}",
                      header_.line),
          fmt::format("If the rows above the header are to be left out, set `header_line: {}`.",
                      header_.line),
          {rows_[index].line}};
    }
    if (auto doubt = about_labels_above()) return doubt;
    return settings.skip_rows ? std::nullopt : about_row_below();
  }

 private:
  std::optional<Fault> about_header() const {
    if (top_ > 0 && may_head_only_column()) {
      return Fault{
          fmt::format("{} may be a title, or the header of the only column", rows_[0].shown()),
          std::string(kSayHeaderLine),
          {rows_[0].line}};
    }
    if (may_be_title_of_only_column()) {
      return Fault{fmt::format("the header may be this line or line {}", rows_[top_ + 1].line),
                   std::string(kSayHeaderLine),
                   {header_.line}};
    }
    if (may_be_title_of_bare_rows()) {
      return Fault{
          fmt::format("{} may be the header, or a title above a wider table", header_.shown()),
          std::string(kSayHeaderLine),
          {header_.line}};
    }
    if (const auto column = evidence_.look_alike()) {
      return Fault{fmt::format("this line should be the header, but {} looks like a value",
                               in_quotes(header_.cells[*column])),
                   std::string(kSayHeaderLine),
                   {header_.line}};
    }
    for (std::size_t index = 0; index < top_; ++index) {
      if (!may_be_the_header(index)) continue;
      return Fault{fmt::format("the header may be this line or line {}", header_.line),
                   std::string(kSayHeaderLine),
                   {rows_[index].line}};
    }
    return std::nullopt;
  }

  // One column of "Smith, J" under the header "name" has the same shape as a table under a title.
  bool may_head_only_column() const {
    const auto above = rows_.first(top_);
    const auto is_single = [](const KeptRow& row) { return row.size() == 1; };
    if (header_.size() == 1 || evidence_.proves_header() || !std::ranges::all_of(above, is_single))
      return false;
    const auto values = std::ranges::count_if(
        above, [](const KeptRow& row) { return !row.is_prose() && !row.is_rule(); });
    const bool is_sentence = header_.cells[1].starts_with(' ');
    if (is_sentence && (top_ > 1 || std::ranges::any_of(rows_.subspan(top_), is_single)))
      return true;
    if (header_.follows_gap) return false;
    if (evidence_.below().empty() || values > 1) return true;
    return !above.back().is_prose() && (header_.used == 2 || is_sentence);
  }

  bool may_be_title_of_only_column() const {
    if (header_.size() > 1 || top_ + 2 >= rows_.size()) return false;
    const KeptRow& next = rows_[top_ + 1];
    if (next.kinds[0] != CellKind::word || next.is_rule()) return false;
    const int signs = static_cast<int>(next.follows_gap && !rows_[top_ + 2].follows_gap) +
                      static_cast<int>(header_.is_prose() && !next.is_prose()) +
                      static_cast<int>(HeaderEvidence(rows_, top_ + 1).proves_header());
    return signs > 1;
  }

  // It leaves some values without a name, and a gap parts it from the first of them.
  bool may_be_title_of_bare_rows() const {
    bool has_gap = false;
    for (const KeptRow* row : evidence_.below()) {
      has_gap |= row->follows_gap;
      if (row->used > header_.used) return has_gap;
    }
    return false;
  }

  bool may_be_the_header(std::size_t index) const {
    const KeptRow& row = rows_[index];
    if (!row.may_be_header() || row.is_annotation() || row.is_rule() ||
        !row.lines_up_with(header_) || evidence_.contrasts() > 1)
      return false;
    // A header may leave some columns without a name.
    if (row.filled < header_.filled) {
      const bool is_alone = index == 0 || rows_[index - 1].filled < 2;
      return evidence_.contrasts() == 0 && index + 1 == top_ &&
             (!header_.follows_gap || (is_alone && row.used * 2 > header_.used));
    }
    return !row.is_prose() && !row.cells[1].starts_with(' ') &&
           std::ranges::count(row.kinds, CellKind::code) == 0;
  }

  bool could_be_data(std::size_t index) const {
    const KeptRow& row = rows_[index];
    if (!row.lines_up_with(header_) || row.filled * 2 <= header_.filled || row.is_annotation() ||
        row.is_rule())
      return false;
    const bool stands_apart =
        std::ranges::any_of(rows_.subspan(index + 1, top_ - index), &KeptRow::follows_gap);
    const bool is_full = row.filled >= header_.filled;
    if (!evidence_.has_figures_below()) return is_full && !stands_apart && row.size() > 1;
    std::size_t agreeing = 0;
    for (std::size_t column = 0; column < row.used; ++column) {
      const CellKind usual = evidence_.usual_kind(column);
      if (row.kinds[column] == CellKind::blank || !is_figure(usual)) continue;
      if (row.kinds[column] != usual) return is_full && !stands_apart && row.figures > 0;
      ++agreeing;
    }
    return agreeing > 0 && (is_full || !stands_apart || is_figure(row.kinds[0]));
  }

  // Account details are labels with a value each. A table has rows that resemble each other.
  bool starts_table(std::size_t index) const {
    const KeptRow& header = rows_[index];
    const KeptRow& first = rows_[index + 1];
    if (header.filled < 2 || header.is_annotation() || header.is_rule() || first.follows_gap)
      return false;
    std::size_t run = 0;
    std::size_t alike = 0;
    for (const KeptRow& row : rows_.subspan(index + 1, top_ - index - 1)) {
      if (row.size() != header.size() || row.filled < 2 || row.is_annotation()) break;
      ++run;
      alike += row.kinds == first.kinds && !row.is_prose() ? 1 : 0;
    }
    if (run == 0) return false;
    const bool is_by_shape = found_by_ == FoundBy::shape;
    // Nothing but its place speaks for the header of an empty table, and it may be a footer.
    if (run >= kLongerThanDetails || (is_by_shape && evidence_.below().empty())) return true;
    if (is_figure(first.kinds[0]) && (alike > 1 || is_figure(header.kinds[0]))) return true;
    if (!header.may_be_header()) return false;
    if (header.filled > 2) return alike > 1 || (first.figures > 1 && is_by_shape);
    const bool is_top = index == 0 || header.follows_gap || rows_[index - 1].filled < 2;
    return is_by_shape && is_top && header.used == 2 && alike == run &&
           alike > (first.kinds[1] == CellKind::number ? 1 : 4);
  }

  // Without `Debit` and `Credit` above two `Amount` headers, nobody could see them change places.
  std::optional<Fault> about_labels_above() const {
    for (std::size_t index = top_ - std::min(top_, kMostLabelRows); index < top_; ++index) {
      const KeptRow& row = rows_[index];
      // Account details start in the first column, and have colons, figures or a gap below them.
      const bool touches_header = index + 1 == top_ && !header_.follows_gap;
      if (row.is_annotation() || (row.first == 0 && (row.figures > 0 || !touches_header))) continue;
      const std::optional<std::string_view> header = row.tells_apart(header_);
      if (!header) continue;
      return Fault{fmt::format("only this row tells the columns with the header {} apart",
                               in_quotes(*header)),
                   fmt::format("Give them headers of their own. Or set `header_line: {}` if they "
                               "never change places.",
                               header_.line),
                   {row.line}};
    }
    return std::nullopt;
  }

  // Units, or the second line of a header, stand above figures as the header does.
  std::optional<Fault> about_row_below() const {
    const auto& below = evidence_.below();
    if (below.size() < 2 || below[0]->figures > 0) return std::nullopt;
    const KeptRow& row = *below[0];
    const HeaderEvidence evidence(rows_, static_cast<std::size_t>(&row - rows_.data()));
    const bool lacks_first = row.first > 0 && evidence.contrasts() > 0 &&
                             std::ranges::all_of(evidence.below(), [](const KeptRow* later) {
                               return later->first == 0 || later->filled * 2 <= later->size() + 1;
                             });
    if (lacks_first) {
      return Fault{fmt::format("{} may be units or a part of the header, or data", row.shown()),
                   "Set `skip_rows: 1` to leave it out, or `skip_rows: 0` to load it.",
                   {row.line}};
    }
    const bool is_said = found_by_ == FoundBy::setting || found_by_ == FoundBy::declared_columns;
    if (is_said || evidence.contrasts() < 2) return std::nullopt;
    return Fault{
        fmt::format("the header may be this line or line {}", row.line),
        fmt::format("Set `header_line: {0}` if it is line {0}, `skip_rows: 1` if that has units, "
                    "or `skip_rows: 0` if it is data.",
                    row.line),
        {header_.line}};
  }

  std::span<const KeptRow> rows_;
  std::size_t top_;
  const KeptRow& header_;
  HeaderEvidence evidence_;
  FoundBy found_by_;
};

// The row with most of the known headers. Those of earlier files must be most of its values too,
// since a file may also have a new layout.
TableStart start_by_names(std::span<const KeptRow> rows, const KnownHeaders& known) {
  TableStart start;
  const std::size_t widest = std::ranges::max_element(rows, {}, &KeptRow::filled)->filled;
  const std::size_t all = std::min(known.size(), widest);
  for (std::size_t index = 0; index < rows.size() && start.known_headers < all; ++index) {
    const KeptRow& row = rows[index];
    if (row.filled <= start.known_headers) continue;
    const std::size_t found = known.count_in(row.cells);
    if (found <= start.known_headers) continue;
    if (!known.are_declared() && found * 2 <= row.filled) continue;
    start.top = index;
    start.known_headers = found;
  }
  return start;
}

// Without a header, only what cannot be one of the rows is left out above them.
std::size_t first_row_of_data(std::span<const KeptRow> rows, const FinderSettings& settings) {
  const std::size_t top = top_of_dominant_block(rows);
  const KeptRow& first = rows[top];
  const bool stands_apart = first.follows_gap && settings.short_rows == ShortRows::error;
  const bool are_titles = std::ranges::all_of(rows.first(top), [&](const KeptRow& row) {
    return row.size() < first.size() && is_text(row.kinds[0]) &&
           (stands_apart || is_figure(first.kinds[0]) || row.is_annotation());
  });
  return are_titles ? top : 0;
}

void measure(std::span<const KeptRow> rows, const FinderSettings& settings, TableStart& start) {
  const KeptRow& top = rows[start.top];
  const auto data = rows.subspan(start.top + (settings.has_header ? 1 : 0));
  start.width = settings.has_header ? top.used : top.size();
  start.most_cells = top.size();
  if (!settings.has_header && settings.short_rows == ShortRows::pad)
    start.width = start.most_cells = std::ranges::max_element(data, {}, &KeptRow::size)->size();

  // A row with more cells than the others could have a value that a stray delimiter has pushed
  // out. So cells beyond the named ones count only if all rows have as many.
  std::size_t usual_cells = 0;
  std::size_t most_used = 0;
  std::size_t count = 0;
  for (const KeptRow& row : data) {
    if (!row.lines_up_with(top)) continue;
    if (count++ > 0 && row.size() != usual_cells) return;
    usual_cells = row.size();
    most_used = std::max(most_used, row.used);
  }
  if (count > 1) start.most_cells = std::max(start.most_cells, usual_cells);
  start.width = std::max(start.width, most_used);
  start.may_widen = settings.has_header && usual_cells == top.size();
}

void weigh_doubts(std::span<const KeptRow> rows, const FinderSettings& settings, FoundBy found_by,
                  TableStart& start) {
  const HeaderDoubts doubts(rows, start.top, found_by);
  const auto above = doubts.table_above();
  if (!above) {
    start.doubt = doubts.first(settings);
  } else if (settings.second_table != SecondTable::error) {
    start = {.top = *above};
    weigh_doubts(rows, settings, FoundBy::shape, start);
  } else {
    const std::int64_t line = rows[start.top].line;
    start.doubt = {
        fmt::format("a second table starts here, below that in line {}", rows[*above].line),
        fmt::format("Set `header_line: {}` to load only this one, or "
                    "`second_table: skip` to load only the first.",
                    line),
        {line}};
  }
}

TableStart find_header_row(std::span<const KeptRow> rows, const FinderSettings& settings,
                           const KnownHeaders& known) {
  const bool is_placed = settings.header_line > 0;
  TableStart named = start_by_names(is_placed ? rows.first(1) : rows, known);
  if (is_placed) {
    weigh_doubts(rows, settings, FoundBy::setting, named);
    return named;
  }
  // One known word may be a title, so it only settles what the shape leaves open.
  if (named.known_headers < (known.are_declared() ? 1U : 2U)) {
    const std::size_t notes = count_opening_notes(rows, true);
    TableStart shaped{.top = notes + header_by_shape(rows.subspan(notes), settings)};
    weigh_doubts(rows, settings, FoundBy::shape, shaped);
    const bool is_only_column = named.known_headers == 1 && named.top == 0 && rows[0].size() == 1;
    if (!is_only_column || !shaped.doubt || shaped.doubt->at.line != rows[0].line) return shaped;
  }
  weigh_doubts(rows, settings,
               known.are_declared() ? FoundBy::declared_columns : FoundBy::earlier_files, named);
  return named;
}

}  // namespace

TableStart find_table(std::span<const KeptRow> rows, const FinderSettings& settings,
                      const KnownHeaders& known) {
  TableStart start;
  if (settings.has_header) {
    start = find_header_row(rows, settings, known);
  } else if (settings.header_line == 0) {
    const std::size_t notes = count_opening_notes(rows, false);
    start.top = notes + first_row_of_data(rows.subspan(notes), settings);
  }
  measure(rows, settings, start);
  return start;
}

}  // namespace millrace
