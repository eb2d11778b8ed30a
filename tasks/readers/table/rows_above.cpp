#include "tasks/readers/table/rows_above.h"

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr Amount::Billionths kOneWhole = 1'000'000'000;
// Programs that add in floating point are off by about this much.
constexpr Amount::Billionths kFloatingError = 1000;

Amount::Billionths magnitude(Amount::Billionths value) {
  return value < 0 ? -value : value;
}

// Compares only the lower halves, apart from the sign. A wrong yes costs no more than a closer
// look.
bool may_be_equal(Amount::Billionths value, Amount::Billionths sum) {
  const auto low = static_cast<std::uint64_t>(value);
  const auto other = static_cast<std::uint64_t>(sum);
  constexpr auto kError = static_cast<std::uint64_t>(kFloatingError);
  return (low - other + kError <= 2 * kError || low + other + kError <= 2 * kError) && value != 0;
}

// A shortcut of amount_of() for the usual forms, such as 12 and -12.30. It reads nothing as 0.
inline bool read_plain_number(std::string_view text, std::array<Amount::Billionths, 2>& values) {
  if (text.size() > 16) return false;
  const char* at = text.data();
  const char* const end = at + text.size();
  const bool is_negative = text.size() > 1 && *at == '-';
  std::int64_t units = 0;
  for (at += is_negative ? 1 : 0; at != end && is_digit(*at); ++at)
    units = units * 10 + (*at - '0');
  units *= 100;
  if (at != end) {
    if (end - at != 3 || (*at != '.' && *at != ',') || !is_digit(at[1]) || !is_digit(at[2]))
      return false;
    units += (at[1] - '0') * 10 + (at[2] - '0');
  }
  values.fill(Amount::Billionths{is_negative ? -units : units} * 10'000'000);
  return true;
}

}  // namespace

void RowsAbove::add(const KeptRow& row) {
  ++rows_;
  gaps_ += row.follows_gap ? 1 : 0;
  most_spaces_ = std::max(most_spaces_, std::ranges::count(trim(row.cells[0]), ' '));
  most_bytes_ = std::max(most_bytes_, row.cells[0].size());
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    Column& column = columns_[index];
    const CellKind kind = row.kind(index);
    column.blanks += kind == CellKind::blank ? 1 : 0;
    // A sentence that happens to have a digit is no code.
    const bool is_code =
        kind == CellKind::code && trim(row.cells[index]).find(' ') == std::string_view::npos;
    column.words += is_text(kind) && !is_code ? 1 : 0;
    column.codes += is_code ? 1 : 0;
    column.figures += is_figure(kind) ? 1 : 0;
    column.dates += kind == CellKind::date ? 1 : 0;
    if (kind == CellKind::number && has_sums_)
      column.of_all.add(amount_of(row.cells[index])->values);
    column.is_summed = column.figures > column.dates || column.blanks == rows_;
  }
}

bool RowsAbove::add_numbers(std::span<const std::string_view> cells) {
  const std::string_view* cell = cells.data();
  for (Column& column : columns_) {
    const std::string_view text = *cell++;
    if (text.empty() && column.blanks <= 1) return false;
    if (!column.is_summed) continue;
    if (!read_plain_number(text, column.pending)) {
      const std::optional<Amount> amount = amount_of(text);
      if (!amount && column.words == 0) return false;
      column.pending = amount.value_or(Amount()).values;
    }
    if (may_be_equal(column.pending[0], column.of_all.values[0]) ||
        may_be_equal(column.pending[1], column.of_all.values[1]))
      return false;
  }
  for (Column& column : columns_) {
    if (column.is_summed) column.of_all.add(column.pending);
  }
  ++rows_with_only_numbers_added_;
  return true;
}

void RowsAbove::begin_section() {
  for (Column& column : columns_) column.before_section = column.of_all;
}

bool RowsAbove::has_figures() const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (is_column_of_figures(column)) return true;
  }
  return false;
}

bool RowsAbove::is_column_of_figures(std::size_t column) const {
  return column < columns_.size() &&
         columns_[column].figures > columns_[column].words + columns_[column].codes;
}

bool RowsAbove::always_has_digits(std::size_t column) const {
  return columns_[column].figures + columns_[column].codes == rows_;
}

bool RowsAbove::clashes(const KeptRow& row, std::size_t column) const {
  if (column >= columns_.size() || !is_text(row.kind(column))) return false;
  const Column& above = columns_[column];
  if (row.kinds[column] == CellKind::word && above.words == 0 && above.codes > 1) return true;
  return is_column_of_figures(column);
}

std::size_t RowsAbove::count_clashes(const KeptRow& row) const {
  std::size_t count = 0;
  for (std::size_t column = 0; column < row.used; ++column) count += clashes(row, column) ? 1 : 0;
  return count;
}

bool RowsAbove::lacks_value(const KeptRow& row) const {
  for (std::size_t column = 0; column < columns_.size() && rows_ > 0; ++column) {
    // An opening balance, which has a word in place of its date, has the gaps that a total has.
    const std::int64_t excused = is_column_of_figures(0) && columns_[0].words > 0 ? 1 : 0;
    if (row.kind(column) == CellKind::blank && columns_[column].blanks <= excused &&
        columns_[column].blanks < rows_)
      return true;
  }
  return false;
}

bool RowsAbove::lacks_figure(const KeptRow& row) const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (row.kind(column) == CellKind::blank && columns_[column].blanks == 0 &&
        is_column_of_figures(column))
      return true;
  }
  return false;
}

bool RowsAbove::lacks_date(const KeptRow& row) const {
  for (std::size_t column = 0; column < columns_.size() && rows_ > 1; ++column) {
    if (row.kind(column) == CellKind::blank && columns_[column].dates == rows_) return true;
  }
  return false;
}

bool RowsAbove::is_wordier(const KeptRow& row) const {
  return std::ranges::count(trim(row.cells[0]), ' ') > most_spaces_;
}

// A total of debits is often given without its sign.
bool RowsAbove::compare(const Amount& amount, const Sum& sum, Arithmetic& result) {
  if (sum.addends == 0) return false;
  for (std::size_t reading = 0; reading < amount.values.size(); ++reading) {
    const Amount::Billionths stated = magnitude(amount.values[reading]);
    const Amount::Billionths error = magnitude(stated - magnitude(sum.values[reading]));
    if (error <= kFloatingError && error <= stated / 1000) {
      ++result.sums;
      result.are_single_digits &= stated < 10 * kOneWhole && amount.last_place == kOneWhole;
      // Small numbers agree by chance in several columns at once, as the third of each counter
      // does.
      if (amount.significant_digits > 2) {
        result.significant_digits += amount.significant_digits;
      } else {
        result.significant_digits = std::max(result.significant_digits, amount.significant_digits);
      }
      result.addends = std::max(result.addends, sum.addends);
      return true;
    }
    result.is_near_sum |=
        sum.addends > 1 && error <= amount.last_place * sum.addends && error <= stated / 1000;
  }
  return false;
}

RowsAbove::Arithmetic RowsAbove::arithmetic(const KeptRow& row) const {
  Arithmetic result;
  const auto is_sum_of = [&](const Amount& amount, const Column& column) {
    return has_sums_ && (compare(amount, column.of_all, result) ||
                         compare(amount, column.of_all.minus(column.before_section), result));
  };
  for (std::size_t index = 0; index < row.used; ++index) {
    if (!is_figure(row.kinds[index])) continue;
    if (const auto amount = amount_of(row.cells[index])) {
      // The cells of a short row need not stand below their columns.
      const bool is_sum =
          row.size() < columns_.size() || index >= columns_.size()
              ? std::ranges::any_of(
                    columns_, [&](const Column& column) { return is_sum_of(*amount, column); })
              : is_sum_of(*amount, columns_[index]);
      if (is_sum || (amount->significant_digits == 0 && index > 0)) continue;
      if (has_sums_ && index > 0 &&
          amount->values[0] == (rows_ + rows_with_only_numbers_added_) * kOneWhole) {
        result.has_row_count = true;
        continue;
      }
    }
    ++result.other_figures;
  }
  return result;
}

}  // namespace millrace
