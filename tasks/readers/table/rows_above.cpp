#include "tasks/readers/table/rows_above.h"

#include <algorithm>
#include <cmath>

#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr Amount::Billionths kOneWhole = 1'000'000'000;
constexpr Amount::Billionths kOneCent = kOneWhole / 100;
constexpr std::size_t kMostFirstWords = 256;

Amount::Billionths magnitude(Amount::Billionths value) {
  return value < 0 ? -value : value;
}

// A wrong yes costs no more than a closer look.
bool is_near(double value, double sum) {
  return std::abs(std::abs(value) - std::abs(sum)) <= std::abs(value) * 0.002;
}

// A shortcut of amount_of() for the usual forms, such as 12 and -1,200.30. `text` is not empty.
[[gnu::always_inline]] inline bool read_cents(std::string_view text, std::int64_t& cents) {
  if (text.size() > 16) return false;
  const char* at = text.data();
  const char* const end = at + text.size();
  const bool is_negative = *at == '-';
  if (is_negative && ++at == end) return false;
  const char* mark = nullptr;
  std::int64_t units = 0;
  for (; at != end; ++at) {
    const std::uint64_t digit = static_cast<unsigned char>(*at) - std::uint64_t{'0'};
    if (digit < 10) {
      units = units * 10 + static_cast<std::int64_t>(digit);
    } else if ((*at == '.' || *at == ',') && (mark == nullptr || at - mark == 4)) {
      mark = at;
    } else {
      return false;
    }
  }
  if (mark == nullptr) {
    units *= 100;
  } else if (end - mark != 3) {
    return false;
  }
  cents = is_negative ? -units : units;
  return true;
}

double in_cents(Amount::Billionths value) {
  return static_cast<double>(value) / static_cast<double>(kOneCent);
}

}  // namespace

RowsAbove::Sum RowsAbove::Column::of_all() const {
  return {{others.values[0] + cents * kOneCent, others.values[1] + cents * kOneCent},
          others.addends + addends_in_cents};
}

void RowsAbove::Column::count_cell(const KeptRow& row, std::size_t index) {
  const CellKind kind = row.kind(index);
  blanks += kind == CellKind::blank ? 1 : 0;
  // A sentence that happens to have a digit is no code.
  const bool is_code =
      kind == CellKind::code && trim(row.cells[index]).find(' ') == std::string_view::npos;
  words += is_text(kind) && !is_code ? 1 : 0;
  codes += is_code ? 1 : 0;
  figures += is_figure(kind) ? 1 : 0;
  dates += kind == CellKind::date ? 1 : 0;
}

void RowsAbove::Column::add(const Sum& sum) {
  others.values[0] += sum.values[0];
  others.values[1] += sum.values[1];
  others.addends += sum.addends;
  // The total of "1,200" and "300" has no mark only where the marks are between thousands.
  const double rough = in_cents(std::max(
      sum.values[0], sum.values[1], [](auto a, auto b) { return magnitude(a) < magnitude(b); }));
  rough_sum += rough;
  rough_section += rough;
}

[[gnu::always_inline]] inline bool RowsAbove::Column::read_cell(std::string_view text,
                                                                std::uint32_t index,
                                                                Numbers& numbers) const {
  if (text.empty()) return blanks > 1;
  if (!is_summed) return is_digit(text[0]) || !is_new_label(whole_label_of(text));
  std::int64_t value = 0;
  if (!read_cents(text, value)) return read_other_cell(text, index, numbers);
  if (value != 0) numbers.all.emplace_back() = {index, true, value};
  return true;
}

[[gnu::noinline]] bool RowsAbove::Column::read_other_cell(std::string_view text,
                                                          std::uint32_t index,
                                                          Numbers& numbers) const {
  const std::optional<Amount> amount = amount_of(text);
  if (!amount) return words > 0 && !is_new_label(whole_label_of(text));
  if (amount->values[0] == 0) return true;
  numbers.all.push_back({index, false, 0});
  numbers.others.push_back(*amount);
  return true;
}

[[gnu::always_inline]] inline bool RowsAbove::Column::add_unless_near(std::int64_t value) {
  const auto rough = static_cast<double>(value);
  if (is_near(rough, rough_sum) || is_near(rough, rough_section)) return false;
  cents += value;
  ++addends_in_cents;
  rough_sum += rough;
  rough_section += rough;
  return true;
}

[[gnu::noinline]] bool RowsAbove::Column::add_unless_near(const Amount& amount) {
  const Sum all = of_all();
  for (std::size_t reading = 0; reading < all.values.size(); ++reading) {
    const double value = in_cents(amount.values[reading]);
    if (is_near(value, in_cents(all.values[reading])) ||
        is_near(value, in_cents(all.values[reading] - before_section.values[reading])))
      return false;
  }
  add({amount.values, 1});
  return true;
}

// Undoes the adding of the first `count` numbers.
[[gnu::noinline]] void RowsAbove::take_back(const Numbers& numbers, std::size_t count) {
  auto other = numbers.others.begin();
  for (const Numbers::Number& number : std::span(numbers.all).first(count)) {
    Sum added{.addends = 1};
    if (number.is_in_cents) {
      added.values.fill(number.cents * kOneCent);
    } else {
      added.values = (other++)->values;
    }
    columns_[number.column].add(Sum().minus(added));
  }
}

// True if the first column has counted up to this row, the latest. Nobody wants the sum of that.
bool RowsAbove::numbers_rows(const KeptRow& row) const {
  const std::optional<Amount> last = amount_of(row.cells[0]);
  if (!last || rows_ < 3 || columns_.size() < 2) return false;
  const Amount::Billionths first = last->values[0] - (rows_ - 1) * kOneWhole;
  return 2 * columns_[0].of_all().values[0] == rows_ * (first + last->values[0]);
}

void RowsAbove::add(const KeptRow& row) {
  ++rows_;
  gaps_ += row.follows_gap ? 1 : 0;
  most_spaces_ = std::max(most_spaces_, std::ranges::count(trim(row.cells[0]), ' '));
  most_bytes_ = std::max(most_bytes_, row.cells[0].size());
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    Column& column = columns_[index];
    const CellKind kind = row.kind(index);
    column.count_cell(row, index);
    if (column.figures == 1 && is_figure(kind)) column.first_value = row.cells[index];
    if (kind == CellKind::number && has_sums_) {
      const auto values = amount_of(row.cells[index])->values;
      column.add({values, values[0] != 0 ? 1 : 0});
    }
    if (is_text(kind))
      column.has_had[static_cast<std::size_t>(whole_label_of(row.cells[index]))] = true;
    if (kind == CellKind::word && first_words_.size() < kMostFirstWords)
      first_words_.insert(row.cells[index]);
    column.is_summed = column.figures > column.dates || column.blanks == rows_;
  }
  if (numbers_rows(row)) columns_[0].is_summed = false;
}

bool RowsAbove::read_numbers(std::span<const std::string_view> cells, Numbers& numbers) const {
  if (cells.size() != columns_.size()) {
    for (std::size_t index = cells.size(); index < columns_.size(); ++index) {
      if (columns_[index].blanks <= 1) return false;
    }
    cells = cells.first(std::min(cells.size(), columns_.size()));
  }
  std::uint32_t index = 0;
  for (const Column* column = columns_.data(); const std::string_view cell : cells) {
    if (!(column++)->read_cell(cell, index++, numbers)) return false;
  }
  ++numbers.rows;
  return true;
}

bool RowsAbove::add_numbers(const Numbers& numbers) {
  auto other = numbers.others.begin();
  for (const Numbers::Number& number : numbers.all) {
    Column& column = columns_[number.column];
    if (number.is_in_cents ? column.add_unless_near(number.cents)
                           : column.add_unless_near(*other++))
      continue;
    take_back(numbers, static_cast<std::size_t>(&number - numbers.all.data()));
    return false;
  }
  rows_with_only_numbers_added_ += numbers.rows;
  return true;
}

void RowsAbove::begin_section() {
  for (Column& column : columns_) {
    column.before_section = column.of_all();
    column.rough_section = 0;
  }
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

bool RowsAbove::is_alone_with_a_gap(const KeptRow& row) const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (row.kind(column) == CellKind::blank && columns_[column].blanks == 1) return true;
  }
  return false;
}

bool RowsAbove::is_wordier(const KeptRow& row) const {
  return std::ranges::count(trim(row.cells[0]), ' ') > most_spaces_;
}

bool RowsAbove::repeats_word(const KeptRow& row) const {
  return std::ranges::any_of(row.cells,
                             [&](const std::string& cell) { return first_words_.contains(cell); });
}

TotalLabel RowsAbove::total_label(const KeptRow& row, std::size_t column) const {
  if (column >= columns_.size() || !is_text(row.kind(column))) return TotalLabel::none;
  const TotalLabel label = total_label_of(row.cells[column]);
  if (columns_[column].is_new_label(label)) return label;
  return label == TotalLabel::result ? TotalLabel::none : std::min(label, TotalLabel::partly);
}

// A total of debits is often given without its sign.
bool RowsAbove::compare(const Amount& amount, const Sum& sum, Arithmetic& result) {
  if (sum.addends == 0) return false;
  for (std::size_t reading = 0; reading < amount.values.size(); ++reading) {
    const Amount::Billionths stated = magnitude(amount.values[reading]);
    const Amount::Billionths error = magnitude(stated - magnitude(sum.values[reading]));
    // Each addend may also have lost the digits beyond a billionth.
    if (error <= Amount::kFloatingError + sum.addends && error <= stated / 1000) {
      result.has_same_sign |= (amount.values[reading] < 0) == (sum.values[reading] < 0);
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
    result.is_half_of_sum |= sum.addends > 2 && amount.values[reading] * 2 == sum.values[reading];
    result.exceeds_sum |= sum.addends > 1 && stated > magnitude(sum.values[reading]);
    result.is_near_sum |=
        sum.addends > 1 && error <= amount.last_place * sum.addends && error <= stated / 1000;
  }
  return false;
}

// An average counts the zeros, or leaves them out with the blanks.
bool RowsAbove::has_average(const KeptRow& row) const {
  for (std::size_t index = 0; index < std::min(row.used, columns_.size()); ++index) {
    const Column& column = columns_[index];
    const std::optional<Amount> amount = amount_of(row.cells[index]);
    const Sum sum = column.of_all();
    if (!amount || sum.addends < 2 || row.cells[index] == column.first_value) continue;
    const Amount::Billionths rounding = std::max(amount->last_place / 2, Amount::kFloatingError);
    for (const std::int64_t count : {sum.addends, count_all() - column.blanks}) {
      for (std::size_t reading = 0; reading < sum.values.size(); ++reading) {
        if (magnitude(amount->values[reading] * count - sum.values[reading]) <= rounding * count)
          return true;
      }
    }
  }
  return false;
}

bool RowsAbove::sums_section(const KeptRow& row) const {
  Arithmetic found;
  for (std::size_t index = 0; index < std::min(row.used, columns_.size()); ++index) {
    const Column& column = columns_[index];
    if (const auto amount = amount_of(row.cells[index]))
      compare(*amount, column.of_all().minus(column.before_section), found);
  }
  return found.sums > 0;
}

RowsAbove::Arithmetic RowsAbove::arithmetic(const KeptRow& row) const {
  Arithmetic result;
  const auto is_sum_of = [&](const Amount& amount, const Column& column) {
    return has_sums_ && (compare(amount, column.of_all(), result) ||
                         compare(amount, column.of_all().minus(column.before_section), result));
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
      if (has_sums_ && index > 0 && amount->values[0] == count_all() * kOneWhole) {
        result.has_row_count = true;
        continue;
      }
    }
    ++result.other_figures;
  }
  return result;
}

}  // namespace millrace
