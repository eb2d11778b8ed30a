#include "tasks/readers/table/row_roles.h"

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

Certainty yes_if(bool condition) {
  return condition ? Certainty::yes : Certainty::no;
}

Certainty perhaps_if(bool condition) {
  return condition ? Certainty::perhaps : Certainty::no;
}

// A total's label is a word, in whatever script. "A" and "x1" are rather the keys of rows.
bool has_label(const KeptRow& row) {
  const std::string_view text = trim(row.cells[row.first]);
  return text.size() > 2 &&
         (row.kinds[row.first] == CellKind::word ||
          (row.kinds[row.first] == CellKind::code && text.find(' ') != std::string_view::npos));
}

bool has_kind(const KeptRow& row, CellKind kind) {
  return std::ranges::find(row.kinds, kind) != row.kinds.end();
}

// True if there are only numbers and the codes of currencies after the row's first value.
bool has_only_amounts(const KeptRow& row) {
  for (std::size_t column = row.first + 1; column < row.used; ++column) {
    const std::string_view cell = trim(row.cells[column]);
    const bool is_currency =
        cell.size() <= 3 && std::ranges::none_of(cell, [](char c) { return c >= 'a' && c <= 'z'; });
    if (row.kinds[column] != CellKind::number && !is_currency) return false;
  }
  return true;
}

KeptRow words_of_label(const KeptRow& row) {
  const std::vector<std::string_view> words = split(row.cells[row.first], ' ');
  return KeptRow(CellRow{words});
}

bool has_distinct_values(const KeptRow& row) {
  std::vector<std::string_view> values(row.cells.begin(), row.cells.end());
  std::erase_if(values, is_blank);
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

}  // namespace

bool has_shape_of_total(const KeptRow& row) {
  return has_label(row) && has_kind(row, CellKind::number) && !has_kind(row, CellKind::date);
}

std::size_t RowRoles::count_headers_in(const KeptRow& row) const {
  if (header_ == nullptr || !row.may_be_header()) return 0;
  // In a very wide table, the first cells tell enough.
  const auto cells = std::span(row.cells).first(std::min<std::size_t>(row.size(), 32));
  return static_cast<std::size_t>(std::ranges::count_if(cells, [&](const std::string& cell) {
    const std::string_view value = trim(cell);
    return !value.empty() && std::ranges::any_of(header_->cells, [&](const std::string& name) {
      return name.size() == value.size() && equal_ignoring_case(name, value);
    });
  }));
}

// A payee may be called Total too. So among the rows, the word must be the label of a row without a
// date, or have another sign beside it. A name that only includes the word always needs one.
bool RowRoles::is_called_total(const KeptRow& row, bool is_at_end) const {
  if (!above_.has_sums() || width_ == 1 || row.used > width_ || !has_kind(row, CellKind::number))
    return false;
  TotalLabel label = TotalLabel::none;
  for (std::size_t column = row.first; column < row.used; ++column) {
    const TotalLabel found = above_.total_label(row, column);
    if (found != TotalLabel::result) label = std::max(label, found);
  }
  if (label == TotalLabel::none) return false;
  if (label == TotalLabel::wholly && is_at_end) return true;
  const RowsAbove::Arithmetic found = above_.arithmetic(row);
  if (has_kind(row, CellKind::date))
    return found.has_same_sign && found.addends > 1 && found.significant_digits > 2;
  const TotalLabel first = above_.total_label(row, row.first);
  if (first == TotalLabel::wholly || found.is_near_sum) return true;
  if (label == TotalLabel::wholly) return found.has_same_sign || above_.lacks_value(row);
  // Single digits add up by chance, so they need a label such as "North Total" below "North".
  if (found.has_same_sign && found.other_figures == 0 &&
      (!found.are_single_digits || above_.repeats_word(words_of_label(row))))
    return true;
  return first == TotalLabel::partly &&
         (above_.count_clashes(row) > 0 ||
          (is_at_end && has_only_amounts(row) && above_.stands_apart(row)));
}

// Only the row's first word counts, since "Average" after a name is that person's grade.
bool RowRoles::is_called_result(const KeptRow& row) const {
  if (!above_.has_sums() || !has_kind(row, CellKind::number)) return false;
  const auto first_word = std::ranges::find(row.kinds, CellKind::word) - row.kinds.begin();
  return above_.total_label(row, static_cast<std::size_t>(first_word)) == TotalLabel::result;
}

bool RowRoles::is_average(const KeptRow& row) const {
  if (!above_.has_sums() || has_kind(row, CellKind::date)) return false;
  const bool has_gaps_of_total =
      above_.lacks_value(row) && has_only_amounts(row) && (row.first > 0 || has_label(row));
  return (has_gaps_of_total || is_called_result(row)) && above_.has_average(row);
}

// As psql does, in "(3 rows)".
bool RowRoles::states_row_count(const KeptRow& row) const {
  return row.filled == 1 && row.cells[0].ends_with(')') &&
         row.cells[0].starts_with("(" + std::to_string(above_.count_all()) + " ");
}

bool RowRoles::is_unusual(const KeptRow& row) const {
  if (!has_width(row) || above_.stands_apart(row) || above_.lacks_value(row) ||
      above_.count_clashes(row) > 0 || count_headers_in(row) > 0 || row.is_rule() ||
      states_row_count(row) || is_called_total(row, true) || is_called_result(row))
    return true;
  if (row.first == 0 && has_kind(row, CellKind::date)) return false;
  const RowsAbove::Arithmetic found = above_.arithmetic(row);
  return found.sums > 0 && (has_shape_of_total(row) || row.first > 0 || found.has_row_count);
}

bool RowRoles::continues_table(const KeptRow& row) const {
  if (!has_width(row) || has_clashing_label(row) || row.is_annotation()) return false;
  if (row.filled == 1 && width_ > 1 && row.is_prose()) return false;
  for (std::size_t column = 0; column < row.used; ++column) {
    if (is_figure(row.kinds[column]) && above_.is_column_of_figures(column)) return true;
  }
  return !is_unusual(row);
}

bool RowRoles::continues_results(const KeptRow& first, const KeptRow& row) const {
  if (is_average(first)) return !has_kind(row, CellKind::date);
  const auto is_labelled = [&](const KeptRow& each) {
    return above_.total_label(each, each.first) != TotalLabel::none;
  };
  return has_shape_of_total(first) && has_shape_of_total(row) &&
         (is_labelled(first) || is_labelled(row)) &&
         (above_.lacks_value(row) || is_called_total(row, true) || is_called_result(row));
}

// For a sum whose label stands where the table has figures.
Certainty RowRoles::total_by_label(const KeptRow& row, const RowsAbove::Arithmetic& found) const {
  const bool lacks_value = above_.lacks_value(row);
  const bool is_only_text = row.filled - row.figures == 1;
  const bool is_plain =
      found.significant_digits > 3 || (found.other_figures == 0 && (lacks_value || is_only_text));
  return is_plain && (found.addends > 1 || lacks_value) ? Certainty::yes : Certainty::perhaps;
}

// For a sum that lacks a value which all other rows have.
Certainty RowRoles::total_by_gaps(const KeptRow& row, const RowsAbove::Arithmetic& found) const {
  const int enough = above_.lacks_figure(row) || above_.stands_apart(row) ? 3 : 4;
  if (found.addends > 1 && found.significant_digits >= enough) return Certainty::yes;
  return perhaps_if(found.addends > 1 || (above_.count() == 1 && row.filled > row.figures));
}

// Small round numbers add up by chance, so they need more of the other signs.
Certainty RowRoles::total_by_arithmetic(const KeptRow& row,
                                        const RowsAbove::Arithmetic& found) const {
  const bool lacks_value = above_.lacks_value(row);
  const std::size_t texts = row.filled - row.figures;
  const bool is_sum_of_several = found.addends > 1;
  if (has_clashing_label(row) && has_label(row)) return total_by_label(row, found);
  // A dated row that brings the sum back to zero is a payout of the balance.
  if (!found.has_same_sign && has_kind(row, CellKind::date)) return Certainty::no;
  if (found.other_figures > 0 || (texts > 0 && !has_label(row))) {
    return perhaps_if(is_sum_of_several && found.significant_digits > 3 &&
                      (lacks_value || has_shape_of_total(row) || found.has_row_count));
  }
  if (lacks_value) return total_by_gaps(row, found);
  if (!is_sum_of_several || (found.are_single_digits && !above_.is_longer(row)))
    return Certainty::no;
  if (texts == 0) return perhaps_if(row.first > 0 && found.significant_digits > 2);
  return perhaps_if(found.significant_digits > 2 ||
                    (texts == 1 && (found.addends > 3 || above_.stands_apart(row))));
}

Certainty RowRoles::is_total(const KeptRow& row) const {
  if (width_ == 1 || row.used > width_ || !has_kind(row, CellKind::number)) return Certainty::no;
  const RowsAbove::Arithmetic found = above_.arithmetic(row);
  const Certainty by_arithmetic = found.sums > 0 ? total_by_arithmetic(row, found) : Certainty::no;
  if (by_arithmetic != Certainty::no) return by_arithmetic;
  return std::max(total_by_shape(row, found), perhaps_if(is_called_total(row, true)));
}

Certainty RowRoles::total_by_shape(const KeptRow& row, const RowsAbove::Arithmetic& found) const {
  const bool lacks_value = above_.lacks_value(row);
  // A report of the top rows has the total of all, often without a label.
  if (!has_label(row)) {
    return perhaps_if(lacks_value && row.first > 0 && row.figures == row.filled &&
                      !has_kind(row, CellKind::date) && found.exceeds_sum);
  }
  if (has_clashing_label(row)) {
    if (lacks_value && found.has_row_count && found.other_figures == 0) return Certainty::yes;
    const bool is_new_word = above_.count() > 1 && above_.never_has_words(row.first);
    return perhaps_if(lacks_value || (is_new_word && has_only_amounts(row)));
  }
  if (!lacks_value || has_kind(row, CellKind::date)) return Certainty::no;
  // A closing balance is no sum. It shows by a label that has only amounts beside it.
  const bool may_be_balance =
      has_only_amounts(row) &&
      (above_.lacks_date(row) || (above_.count() > 1 && above_.is_wordier(row)));
  return perhaps_if(may_be_balance || found.is_near_sum || above_.stands_apart(row));
}

Certainty RowRoles::is_subtotal(const KeptRow& row) const {
  if (width_ == 1 || row.used > width_) return Certainty::no;
  return std::max(subtotal_by_arithmetic(row), perhaps_if(is_called_total(row, false)));
}

// Among the rows, mere oddness is no reason to ask, and chance has many more tries.
Certainty RowRoles::subtotal_by_arithmetic(const KeptRow& row) const {
  const RowsAbove::Arithmetic found = above_.arithmetic(row);
  if (found.sums == 0) return Certainty::no;
  if (!above_.lacks_value(row)) {
    return perhaps_if(has_shape_of_total(row) && found.has_same_sign && found.other_figures == 0 &&
                      found.addends > 1 && found.significant_digits > 4);
  }
  const bool is_labelled = has_clashing_label(row) && has_shape_of_total(row);
  const Certainty certainty = total_by_arithmetic(row, found);
  if (is_labelled && found.addends == 1 && found.significant_digits < 3) return Certainty::perhaps;
  const bool may_be_chance = found.addends == 1 || found.significant_digits < 3;
  return certainty == Certainty::perhaps && may_be_chance ? Certainty::no : certainty;
}

// One value may also be a row that was cut off, or whose other values are empty.
Certainty RowRoles::is_lone_remark(const KeptRow& row, bool is_apart) const {
  const bool is_prose = row.is_annotation() || (row.is_prose() && above_.is_wordier(row));
  const bool clashes = has_clashing_label(row);
  if (width_ == 1) return yes_if(states_row_count(row) || (clashes && is_apart && is_prose));
  // In a column of text, a sentence may be a value even after a gap.
  const bool is_marked = row.is_annotation() && above_.lacks_value(row);
  if (row.first > 0) {
    if (!is_apart || !row.is_prose() || !above_.lacks_value(row)) return Certainty::no;
    return clashes || is_marked || !has_width(row) ? Certainty::yes : Certainty::perhaps;
  }
  if (!has_width(row)) return yes_if(is_apart || clashes || is_prose);
  if ((clashes && (is_apart || is_prose)) || (is_apart && is_marked)) return Certainty::yes;
  return perhaps_if((is_apart && row.is_prose()) ||
                    (above_.lacks_value(row) && (clashes || is_prose)));
}

Certainty RowRoles::is_remark(const KeptRow& row, bool is_apart) const {
  if (row.is_rule()) return Certainty::yes;
  if (!is_text(row.kinds[row.first])) return Certainty::no;
  if (row.filled == 1) return is_lone_remark(row, is_apart);
  const bool clashes = has_clashing_label(row);
  if (row.used > width_) return yes_if((is_apart || clashes) && row.is_prose());
  if (row.size() < width_ && short_rows_ == ShortRows::error)
    return yes_if(clashes || row.is_annotation() ||
                  (is_apart && (row.is_prose() || row.used == 2)));
  return is_fitting_remark(row, is_apart);
}

// For a row of several values that has the table's width, and so could be loaded as it is.
Certainty RowRoles::is_fitting_remark(const KeptRow& row, bool is_apart) const {
  const bool clashes = has_clashing_label(row);
  for (std::size_t column = 0; column < row.used; ++column) {
    if (is_figure(row.kinds[column]) && above_.is_column_of_figures(column))
      return yes_if(row.is_annotation() && clashes && is_apart && row.filled == 2);
  }
  const bool is_odd =
      above_.count_clashes(row) > 0 || (row.is_annotation() && above_.lacks_value(row));
  if (is_apart && (clashes || (is_odd && row.is_prose()))) return Certainty::yes;
  if (clashes && row.is_prose()) return Certainty::yes;
  const bool is_sentence =
      is_apart && row.is_prose() &&
      (row.cells[1].starts_with(' ') || (row.filled == 2 && above_.lacks_value(row)));
  return perhaps_if(is_sentence || (clashes && above_.lacks_figure(row)) ||
                    count_headers_in(row) > 1);
}

// In a table of only text, a header shows only by being a full row of short and new words.
bool RowRoles::may_head_text(const KeptRow& row) const {
  return !above_.has_figures() && row.filled == width_ && !has_kind(row, CellKind::code) &&
         !above_.repeats_word(row);
}

// Words where the table has only had figures.
std::size_t RowRoles::count_new_words(const KeptRow& header) const {
  std::size_t count = 0;
  for (std::size_t column = 0; column < std::min(header.used, width_); ++column)
    count += above_.clashes(header, column) && above_.never_has_words(column) ? 1 : 0;
  return count;
}

// Figures below the header where the table has had text.
std::size_t RowRoles::count_new_figures(const KeptRow& header, const KeptRow& next) const {
  std::size_t count = 0;
  for (std::size_t column = 0; column < std::min(header.used, width_); ++column)
    count += is_figure(next.kind(column)) && !above_.is_column_of_figures(column) ? 1 : 0;
  return count;
}

bool RowRoles::heads_other_width(const KeptRow& header, const KeptRow& next, bool is_apart) const {
  const bool shares_header = count_headers_in(header) > 0;
  const bool has_sign = shares_header || count_new_words(header) > 0;
  if (has_width(header) && !has_sign) return false;
  if (header.used == 2 && !has_kind(next, CellKind::number)) return shares_header;
  return next.figures > 0 ? is_apart || has_sign : is_apart && !header.is_prose();
}

bool RowRoles::starts_second_table(const KeptRow& header, const KeptRow& next,
                                   bool is_apart) const {
  if (above_.count() == 0 || !header.may_be_header() || header.is_annotation() ||
      header.is_rule() || !next.lines_up_with(header) || next.filled < 2 ||
      (!has_distinct_values(header) && count_headers_in(header) < 2))
    return false;
  if (!has_width(header) || header.used < width_) return heads_other_width(header, next, is_apart);
  const std::size_t shared = count_headers_in(header);
  const std::size_t new_words = count_new_words(header);
  if (shared > 1 || (shared > 0 && (is_apart || new_words > 0))) return true;
  if (next.figures == 0)
    return is_apart && (new_words > 0 || may_head_text(header)) && !header.is_prose();
  const std::size_t new_figures = count_new_figures(header, next);
  return new_words > 1 || (is_apart && (new_words + new_figures > 0 || header.figures > 1)) ||
         (new_words > 0 && new_figures > 0);
}

}  // namespace millrace
