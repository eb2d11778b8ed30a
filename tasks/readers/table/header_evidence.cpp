#include "tasks/readers/table/header_evidence.h"

#include <algorithm>
#include <array>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// A figure wins a tie, since footers and remarks add words to a short column.
CellKind most_usual_kind(const std::vector<const KeptRow*>& rows, std::size_t column) {
  std::array<std::size_t, 5> counts{};
  for (const KeptRow* row : rows) {
    if (row->filled > 1 || row->size() == 1 || column > 0)
      ++counts[static_cast<std::size_t>(row->kind(column))];
  }
  const auto count = [&](CellKind kind) { return counts[static_cast<std::size_t>(kind)]; };
  const std::size_t figures = count(CellKind::number) + count(CellKind::date);
  const std::size_t texts = count(CellKind::word) + count(CellKind::code);
  if (figures + texts == 0) return CellKind::blank;
  if (figures >= texts)
    return count(CellKind::date) > count(CellKind::number) ? CellKind::date : CellKind::number;
  return count(CellKind::code) > count(CellKind::word) ? CellKind::code : CellKind::word;
}

std::string without_digits(std::string_view cell) {
  std::string rest(trim(cell));
  std::erase_if(rest, is_digit);
  return rest;
}

bool is_address(std::string_view cell) {
  const std::size_t at = cell.find('@');
  return cell.find("://") != std::string_view::npos ||
         (at != std::string_view::npos && at > 0 && cell.find('.', at) != std::string_view::npos);
}

}  // namespace

HeaderEvidence::HeaderEvidence(std::span<const KeptRow> rows, std::size_t index)
    : row_(rows[index]) {
  below_.reserve(rows.size() - index);
  for (const KeptRow& row : rows.subspan(index + 1)) {
    if (row.lines_up_with(row_) && !row.is_rule() && row.cells != row_.cells)
      below_.push_back(&row);
  }
  std::optional<std::size_t> patterned;
  for (std::size_t column = 0; column < row_.size(); ++column) {
    usual_.push_back(most_usual_kind(below_, column));
    const CellKind kind = row_.kinds[column];
    if (kind == CellKind::blank) continue;
    if (is_figure(kind) && !differs_from_figures(column)) {
      look_alike_ = look_alike_.value_or(column);
    } else if (is_figure(usual_[column])) {
      ++contrasts_;
    } else if (!patterned && has_pattern_of_values(column)) {
      patterned = column;
    }
  }
  if (!look_alike_ && contrasts_ == 0) look_alike_ = patterned;
}

bool HeaderEvidence::has_figures_below() const {
  return std::ranges::any_of(usual_, is_figure);
}

template <typename Test>
bool HeaderEvidence::holds_for_most(std::size_t column, const Test& test) const {
  int balance = 0;
  for (const KeptRow* row : below_) {
    if (row->kind(column) != CellKind::blank) balance += test(row->cells[column]) ? 1 : -1;
  }
  return balance > 0;
}

// Years, dates and terms such as "3M" head the columns of many a report.
bool HeaderEvidence::differs_from_figures(std::size_t column) const {
  const std::string& cell = row_.cells[column];
  if (std::ranges::any_of(cell, is_letter) ||
      (has_letters(cell) && is_digit(trim(cell)[0]) && row_.figures > 1)) {
    return !holds_for_most(column, [](const std::string& value) {
      return has_letters(value) && kind_of(value) != CellKind::word;
    });
  }
  if (usual_[column] != CellKind::number) return false;
  if (row_.kinds[column] == CellKind::date) return true;
  return is_year(cell) && std::ranges::count_if(row_.cells, is_year) > 1 &&
         std::ranges::none_of(
             below_,
             [&](const KeptRow* row) {
               return row->kind(column) == CellKind::number && is_year(row->cells[column]) &&
                      std::ranges::count_if(row->cells, is_year) * 2 > std::ssize(row_.cells);
             }) &&
         !holds_for_most(column, is_year);
}

// INV-001 above INV-002 is no header, and neither is one e-mail address above others.
bool HeaderEvidence::has_pattern_of_values(std::size_t column) const {
  const std::string& cell = row_.cells[column];
  if (is_address(cell)) return holds_for_most(column, is_address);
  if (row_.kinds[column] != CellKind::code) return false;
  const std::string pattern = without_digits(cell);
  return holds_for_most(column,
                        [&](const std::string& value) { return without_digits(value) == pattern; });
}

}  // namespace millrace
