#include "tasks/readers/table/table_body.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::int64_t kRowsToLearnFrom = 32;
constexpr std::int64_t kMostRowsBelowTotal = 3;
constexpr std::int64_t kMostResultRows = 8;  // as many as a summary of statistics has
constexpr std::size_t kMostHeldRows = 1000;
constexpr std::size_t kMostPassedOver = 100;
constexpr std::string_view kBelowTable = "below the table";
constexpr std::string_view kSetFooterRows =
    "Set `footer_rows` to the number of rows at the end that are no data, which may be 0.";
constexpr std::string_view kSendWithoutTotals =
    "Have the file sent without such totals. Or set `total_row: data`, and leave them out in a "
    "filter step.";

bool is_same_header(std::string_view cell, std::string_view header) {
  if (cell.starts_with(kUtf8Mark)) cell.remove_prefix(kUtf8Mark.size());
  cell = trim(cell);
  return cell.size() == header.size() && equal_ignoring_case(cell, header);
}

}  // namespace

TableBody::TableBody(CellRows& rows, KeptRow top, const TableStart& start,
                     const FinderSettings& settings)
    : rows_(rows),
      top_(std::move(top)),
      settings_(settings),
      width_(start.width),
      most_cells_(start.most_cells),
      may_widen_(start.may_widen),
      above_(start.width),
      rows_to_skip_(settings.skip_rows.value_or(0)) {
  for (std::string& header : top_.cells) header = std::string(trim(header));
  if (settings.total_row == TotalRow::data) above_.forget_sums();
}

bool TableBody::next() {
  while (ready_.empty()) {
    if (at_end_) return false;
    numbers_.clear();
    if (!read_row()) {
      at_end_ = true;
      end_table();
      for (const KeptRow& row : footer_) pass_over(row, kBelowTable);
    } else if ((may_skim() && skim(row_, numbers_) && take_skimmed(numbers_)) || examine()) {
      extends_passed_over_ = false;
      return true;
    }
  }
  show(std::move(ready_.front()));
  ready_.pop_front();
  return true;
}

bool TableBody::fits_loosely(const CellRow& row) const {
  if (row.cells.size() < width_) return settings_.short_rows == ShortRows::pad;
  return row.cells.size() <= most_cells_ &&
         std::ranges::all_of(row.cells.subspan(width_), is_blank);
}

void TableBody::show(KeptRow row) {
  shown_ = std::move(row);
  shown_cells_.assign(shown_.cells.begin(), shown_.cells.end());
  row_ = {shown_cells_, shown_.line, shown_.follows_gap, shown_.total_by_formula};
}

bool TableBody::read_row() {
  if (settings_.footer_rows.value_or(0) == 0) return rows_.next(row_);
  while (std::ssize(footer_) <= *settings_.footer_rows) {
    if (!rows_.next(row_)) return false;
    footer_.emplace_back(row_);
  }
  show(std::move(footer_.front()));
  footer_.pop_front();
  return true;
}

// A row that may be short can be skimmed too, if it has the one cell that is looked at.
inline bool TableBody::has_probed_cells(const CellRow& row) const {
  const std::size_t size = row.cells.size();
  return size >= width_ || (probed_ && *probed_ < size);
}

// Headers, labels and remarks have no digit at either end of the probed cell. In a table of only
// text, they show by a missing last value, or by a header in the first cell.
inline bool TableBody::is_plainly_data(const CellRow& row) const {
  const auto cells = row.cells;
  if (!has_probed_cells(row) || !fits(row) || (row.follows_gap && !above_.has_many_gaps()) ||
      is_trailer(cells[0]))
    return false;
  const auto is_first_cell = [&](const std::string& header) {
    return is_same_header(cells[0], header);
  };
  if (!probed_)
    return !cells[width_ - 1].empty() && (width_ > 1 || cells[0][0] != '(') &&
           std::ranges::none_of(top_.cells, is_first_cell);
  const std::string_view probed = trim(cells[*probed_]);
  return !probed.empty() && (is_digit(probed.front()) || is_digit(probed.back())) &&
         (top_.kinds[*probed_] == CellKind::word || !is_first_cell(top_.cells[0]));
}

bool TableBody::may_skim() const {
  return skims_ && held_.empty() && !follows_total_ && !skips_second_table_;
}

// With `footer_rows`, any row may turn out to be among the last.
bool TableBody::is_skimming() const {
  return may_skim() && ready_.empty() && !at_end_ && settings_.footer_rows.value_or(0) == 0;
}

bool TableBody::skim(const CellRow& row, RowsAbove::Numbers& numbers) const {
  return row.total_by_formula == Certainty::no && is_plainly_data(row) &&
         (!above_.has_sums() || above_.read_numbers(row.cells, numbers));
}

bool TableBody::take_skimmed(const RowsAbove::Numbers& numbers) {
  if (!above_.add_numbers(numbers)) return false;
  extends_passed_over_ = false;
  return true;
}

bool TableBody::is_trailer(std::string_view first_cell) const {
  return !settings_.trailer.empty() && is_same_header(first_cell, settings_.trailer);
}

// With one column, a value may well be the same as its header.
bool TableBody::repeats_header(const KeptRow& row) const {
  if (!settings_.has_header || width_ < 2 || row.used != top_.used) return false;
  for (std::size_t column = 0; column < row.used; ++column) {
    if (!is_same_header(row.cells[column], top_.cells[column])) return false;
  }
  return true;
}

// Returns true if the present row is data, and no other comes before it.
bool TableBody::examine() {
  KeptRow& row = examined_;
  row.assign(row_);
  if (leaves_out_at_once(row)) return false;
  if (is_trailer(row.cells[0])) {
    release_held_rows();
    ready_.push_back(row);
    follows_total_ = true;
    return false;
  }
  if (!held_.empty()) {
    if (is_in_second_table(row)) return false;
    // Below a gap and a title, a row of text may be the header of a second table.
    const bool follows_title = held_.back().filled == 1 && above_.stands_apart(held_.back()) &&
                               !above_.has_figures() && row.may_be_header();
    const bool may_be_result =
        std::ssize(held_) <= kMostResultRows && roles().continues_results(held_[0], row);
    if ((!follows_title && !may_be_result && roles().continues_table(row)) ||
        held_.size() == kMostHeldRows)
      release_held_rows();
  }
  if (!held_.empty() || row.total_by_formula != Certainty::no || roles().is_unusual(row) ||
      (follows_total_ && row.figures == 0)) {
    held_.push_back(row);
    return false;
  }
  count(row);
  if (ready_.empty()) return true;
  ready_.push_back(row);
  return false;
}

bool TableBody::leaves_out_at_once(const KeptRow& row) {
  if (skips_second_table_) {
    pass_over(row, "a second table");
  } else if (rows_to_skip_ > 0) {
    --rows_to_skip_;
    pass_over(row, "below the header");
  } else if (above_.count() == 0 && held_.empty() && row.is_rule() && !settings_.skip_rows) {
    pass_over(row, "below the header");
  } else if (repeats_header(row)) {
    // Files that were joined, and the pages of a report, each have a header and a footer.
    refuse_labels_above_header();
    end_table();
    pass_over(row, "the header again");
    above_.begin_section();
    rows_to_skip_ = settings_.skip_rows.value_or(0);
  } else {
    return false;
  }
  return true;
}

void TableBody::refuse_labels_above_header() const {
  if (held_.empty() || settings_.second_table == SecondTable::data) return;
  const KeptRow& row = held_.back();
  if (row.first == 0 || row.figures > 0 || !row.tells_apart(top_)) return;
  throw BadData(
      fmt::format("{} may give the repeated headers below it another meaning", row.shown()),
      "Have each part sent as a file of its own, or set `second_table: data` if this row "
      "is data.",
      {row.line});
}

bool TableBody::is_in_second_table(const KeptRow& row) {
  const std::size_t index = held_.size() - (held_.size() > 1 && held_.back().is_rule() ? 2 : 1);
  const KeptRow& header = held_[index];
  const bool is_apart = above_.stands_apart(header) || follows_total_ ||
                        (index > 0 && (held_[index - 1].filled == 1 || held_[index - 1].is_rule()));
  if (settings_.second_table == SecondTable::data ||
      !roles().starts_second_table(header, row, is_apart))
    return false;
  if (settings_.second_table == SecondTable::error) {
    throw BadData(fmt::format("a second table seems to start here, with {}", header.shown()),
                  "Have it sent as a file of its own. Or set `second_table: skip` to leave out the "
                  "rest of the file, or `second_table: data` if these are rows of the first.",
                  {header.line});
  }
  const KeptRow first = header;
  held_.resize(index);
  end_table();
  skips_second_table_ = true;
  pass_over(first, "a second table");
  pass_over(row, "a second table");
  return true;
}

void TableBody::count(const KeptRow& row) {
  // As at the table's start, only rows that are as wide as the header show a further column.
  if (may_widen_ && row.size() == top_.size()) {
    for (; width_ < row.used; ++width_) above_.add_column();
  }
  if (follows_total_ && has_shape_of_total(row)) below_total_ = {row, above_.count_all()};
  above_.add(row);
  if (above_.count() == 1) first_row_ = row;
  follows_total_ = false;
  extends_passed_over_ = false;
  if (has_learnt_) return;
  if (above_.has_sums()) totals_on_top_.add(row);
  refuse_total_on_top(false);
  if (above_.count() >= kRowsToLearnFrom && !(above_.has_sums() && totals_on_top_.is_possible()))
    consider_skimming();
}

// A pivot table has each total above its rows, and so it shows only when it has been given as data.
// One group adds up by chance too often, unless it is the whole table or its total has a gap.
void TableBody::refuse_total_on_top(bool is_at_end) const {
  if (!totals_on_top_.is_between_groups()) return;
  const int enough = above_.is_alone_with_a_gap(first_row_) ? 3 : is_at_end ? 4 : 8;
  if (totals_on_top_.digits() < enough) return;
  throw BadData(fmt::format("{} is the total of the rows below it, which as data would count "
                            "everything twice",
                            first_row_.shown()),
                std::string(kSendWithoutTotals), {first_row_.line});
}

void TableBody::consider_skimming() {
  has_learnt_ = true;
  for (std::size_t column = std::min(width_, top_.size()); column-- > 0;) {
    if (above_.always_has_digits(column)) probed_ = column;
  }
  // Without such a column, only the adding of numbers shows a header above figures.
  skims_ = probed_ || !above_.has_figures() || above_.has_sums();
}

// More data follows, so of these rows only subtotals are left out.
void TableBody::release_held_rows() {
  for (KeptRow& row : held_) {
    if (leaves_out_total(row, std::max(row.total_by_formula, roles().is_subtotal(row)))) continue;
    count(row);
    ready_.push_back(std::move(row));
  }
  held_.clear();
}

void TableBody::end_table() {
  bool is_apart = follows_total_;
  for (KeptRow& row : held_) {
    is_apart |= above_.stands_apart(row);
    if (leaves_out_at_end(row, is_apart)) {
      is_apart = true;
      continue;
    }
    is_apart = false;
    count(row);
    ready_.push_back(std::move(row));
  }
  held_.clear();
  refuse_total_on_top(true);
  end_section(nullptr);
}

// A few labelled rows below a total, which have no total of their own, may be tax or an average.
void TableBody::end_section(const KeptRow* total) {
  const std::optional<RowBelowTotal> first = std::exchange(below_total_, std::nullopt);
  if (!first || settings_.footer_rows ||
      above_.count_all() - first->rows_above > kMostRowsBelowTotal ||
      (total != nullptr && above_.sums_section(*total)))
    return;
  throw BadData(
      fmt::format("{} is below a total, and may be a further result or data", first->row.shown()),
      std::string(kSetFooterRows), {first->row.line});
}

bool TableBody::leaves_out_at_end(const KeptRow& row, bool is_apart) {
  const RowRoles judge = roles();
  Certainty total = std::max(row.total_by_formula, judge.is_total(row));
  Certainty remark = settings_.footer_rows ? Certainty::no : judge.is_remark(row, is_apart);
  const bool has_clashing_label = above_.clashes(row, row.first);
  if (follows_total_ && !settings_.footer_rows && total != Certainty::yes) {
    // Below a total stand remarks, and further results such as a balance or an average.
    const bool is_result = has_clashing_label && above_.lacks_value(row);
    if ((row.filled == 1 && row.figures == 0) || (is_result && settings_.trailer.empty())) {
      remark = Certainty::yes;
    } else if (row.figures > 0 && is_text(row.kinds[row.first]) && above_.lacks_value(row)) {
      total = Certainty::perhaps;
    }
  }
  if (total == Certainty::yes && leaves_out_total(row, total)) return true;
  if (remark == Certainty::yes) {
    pass_over(row, kBelowTable);
    return true;
  }
  const bool fails_type = has_clashing_label && std::ranges::count(typed_, row.first) > 0 &&
                          !above_.lacks_value(row) && settings_.total_row != TotalRow::skip;
  if (fails_type) return false;
  // A balance may also be the last payment of an invoice, so `total_row` does not speak for it.
  if (total == Certainty::no && !settings_.footer_rows &&
      (judge.is_called_result(row) || judge.is_average(row))) {
    throw BadData(fmt::format("{} may be a result of the rows above, or data", row.shown()),
                  std::string(kSetFooterRows), {row.line});
  }
  if (remark == Certainty::no) return leaves_out_total(row, total);
  throw BadData(fmt::format("{} may be a remark below the table, or data", row.shown()),
                std::string(kSetFooterRows), {row.line});
}

bool TableBody::leaves_out_total(const KeptRow& row, Certainty certainty) {
  if (certainty == Certainty::no || settings_.total_row == TotalRow::data) return false;
  if (settings_.total_row == TotalRow::error ||
      (certainty == Certainty::perhaps && settings_.total_row == TotalRow::automatic)) {
    throw BadData(fmt::format("{} {} a total, which as data would count everything twice",
                              row.shown(), certainty == Certainty::yes ? "is" : "may be"),
                  "Set `total_row: skip` to leave such a row out, or `total_row: data` to load it.",
                  {row.line});
  }
  if (above_.arithmetic(row).is_half_of_sum) {
    throw BadData(fmt::format("the rows above {} add up to twice as much, so subtotals are among "
                              "them",
                              row.shown()),
                  std::string(kSendWithoutTotals), {row.line});
  }
  end_section(&row);
  pass_over(row, "a total");
  above_.begin_section();
  follows_total_ = true;
  return true;
}

void TableBody::pass_over(const KeptRow& row, std::string_view role) {
  if (extends_passed_over_ && passed_over_.back().role == role) {
    passed_over_.back().last_line = row.line;
  } else if (passed_over_.size() < kMostPassedOver || at_end_) {
    passed_over_.push_back({row.line, row.line, row.shown(), role});
    extends_passed_over_ = true;
  }
}

}  // namespace millrace
