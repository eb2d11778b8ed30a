#include "tasks/readers/table/cell_kind.h"

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::string_view kMinusSign = "\u2212";
constexpr int kAmountPlaces = 9;
// This keeps the sum of any number of rows within 128 bits.
constexpr int kMostWholeDigits = 18;

// Adding these up counts a cell's characters of each sort, each in a byte of its own.
constexpr std::uint32_t kOneDigit = 1;
constexpr std::uint32_t kOnePoint = 1U << 8U;
constexpr std::uint32_t kOneDash = 1U << 16U;
constexpr std::uint32_t kOneOther = 1U << 24U;
constexpr std::array<std::uint32_t, 256> kCountOf = [] {
  std::array<std::uint32_t, 256> counts{};
  counts.fill(kOneOther);
  std::fill_n(&counts['0'], 10, kOneDigit);
  counts['.'] = counts[','] = kOnePoint;
  counts['-'] = counts['/'] = counts[':'] = kOneDash;
  return counts;
}();

bool is_any_letter(char c) {
  return is_letter(c) || !is_ascii(c);
}

// True for what may stand around a number: signs, brackets, and a short currency or unit.
bool is_affix(std::string_view text) {
  constexpr std::string_view kSigns = "+-() $%.";
  return text.size() <= 10 && std::ranges::count_if(text, is_letter) <= 3 &&
         std::ranges::all_of(text, [&](char c) {
           return is_any_letter(c) || kSigns.find(c) != std::string_view::npos;
         });
}

// "EUR 12" is a number, but "INV12" and "INV-12" are codes, and "Mar 12" is no amount.
bool is_prefix(std::string_view text) {
  if (text.empty()) return true;
  if (!is_affix(text) || std::ranges::count_if(text, is_any_letter) > 6) return false;
  if (std::ranges::none_of(text, is_letter)) return true;
  return text.find_first_of(" $") != std::string_view::npos &&
         std::ranges::none_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
}

// In "25,-" and "25.--", the dashes stand for the cents, and are no sign.
std::string_view without_dashes_for_cents(std::string_view suffix) {
  if (!suffix.starts_with(',') && !suffix.starts_with('.')) return suffix;
  for (const std::string_view dashes : {"--", "-", "\u2013", "\u2014"}) {
    if (suffix.substr(1).starts_with(dashes)) return suffix.substr(1 + dashes.size());
  }
  return suffix;
}

// The length of the mark between two groups of digits that `text` starts with, or 0.
std::size_t mark_length(std::string_view text) {
  if (text[0] == '.' || text[0] == ',' || text[0] == ' ' || text[0] == '\'') return 1;
  for (const std::string_view mark : {"\u00A0", "\u202F", "\u2019"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

// The digits of a number, and what its marks say about them.
struct Digits {
  // Returns false if `text`, which starts and ends with a digit, is no number.
  bool read(std::string_view text) {
    for (std::size_t at = 0; at < text.size();) {
      if (is_digit(text[at])) {
        if (++count > 27) return false;
        units = units * 10 + (text[at] - '0');
        if (text[at] != '0') first_significant = std::min(first_significant, count);
        if (text[at] != '0') last_significant = count;
        ++last_group;
        ++at;
        continue;
      }
      const std::size_t length = mark_length(text.substr(at));
      if (length == 0 || (marks > 0 && last_group != 2 && last_group != 3)) return false;
      repeats_mark = last_mark == text[at];
      last_mark = text[at];
      ++marks;
      last_group = 0;
      at += length;
    }
    return marks == 0 || has_fraction() || last_group == 3;
  }

  bool has_fraction() const { return (last_mark == '.' || last_mark == ',') && !repeats_mark; }
  bool may_be_whole() const { return marks == 1 && last_group == 3 && count <= 6; }

  Amount::Billionths units = 0;
  int count = 0;
  int first_significant = 100;
  int last_significant = 0;
  int marks = 0;
  int last_group = 0;
  char last_mark = 0;
  bool repeats_mark = false;
};

Amount::Billionths in_billionths(Amount::Billionths units, int places) {
  static constexpr auto kPowers = std::to_array<std::int64_t>(
      {1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1000, 100, 10, 1});
  for (; places > kAmountPlaces; --places) units /= 10;
  return units * kPowers[static_cast<std::size_t>(places)];
}

// Dates have several groups of digits, and at most a month's name.
bool is_date_like(std::string_view text) {
  int groups = 0;
  int letters = 0;
  int run = 0;
  bool has_year = false;
  for (const char c : text) {
    run = is_digit(c) ? run + 1 : 0;
    groups += run == 1 ? 1 : 0;
    letters += is_any_letter(c) ? 1 : 0;
    has_year |= run == 4;
  }
  if (letters == 0) return true;
  if (groups < 2 || letters > (has_year ? 9 : 5)) return false;
  if (is_digit(text[0])) return true;
  const bool starts_with_word = *(std::ranges::find_if(text, is_digit) - 1) == ' ';
  return starts_with_word && has_year && (groups == 2 || letters <= 6);
}

}  // namespace

std::optional<Amount> amount_of(std::string_view cell) {
  cell = trim(cell);
  std::size_t first = 0;
  std::size_t end = cell.size();
  while (first < end && !is_digit(cell[first])) ++first;
  while (first < end && !is_digit(cell[end - 1])) --end;
  const std::string_view prefix = cell.substr(0, first);
  const std::string_view suffix = without_dashes_for_cents(cell.substr(end));
  Digits digits;
  if (first == end || !is_prefix(prefix) || (!suffix.empty() && !is_affix(suffix)) ||
      !digits.read(cell.substr(first, end - first)))
    return std::nullopt;

  int places = digits.has_fraction() ? digits.last_group : 0;
  if (digits.marks == 0 && prefix.ends_with('.')) places = digits.count;
  if (digits.count - places > kMostWholeDigits) return std::nullopt;
  const bool is_negative = prefix.find_first_of("-(") != std::string_view::npos ||
                           prefix.find(kMinusSign) != std::string_view::npos ||
                           suffix.ends_with('-');
  const Amount::Billionths units = is_negative ? -digits.units : digits.units;
  Amount amount{
      .last_place = in_billionths(1, places),
      .significant_digits = std::max(digits.last_significant - digits.first_significant + 1, 0)};
  amount.values.fill(in_billionths(units, places));
  if (digits.may_be_whole())
    amount.values[digits.last_mark == '.' ? 1 : 0] = in_billionths(units, 0);
  return amount;
}

// Every cell of a small file comes here, so the usual ones are told by their characters alone.
CellKind kind_of(std::string_view cell) {
  cell = trim(cell);
  if (cell.empty()) return CellKind::blank;
  if (cell.size() <= kMostWholeDigits) {
    std::uint32_t counts = 0;
    for (const char c : cell) counts += kCountOf[static_cast<unsigned char>(c)];
    if (counts % kOnePoint == 0) return CellKind::word;
    if (counts < 2 * kOnePoint) return CellKind::number;
    const bool has_dash = counts >= kOneDash && counts < kOneOther;
    if (has_dash && is_digit(cell.front()) && is_digit(cell.back())) return CellKind::date;
  }
  if (std::ranges::none_of(cell, [](char c) { return is_digit(c); })) return CellKind::word;
  if (amount_of(cell)) return CellKind::number;
  return is_date_like(cell) ? CellKind::date : CellKind::code;
}

bool is_year(std::string_view cell) {
  cell = trim(cell);
  return cell.size() == 4 && std::ranges::all_of(cell, is_digit) && cell >= "1900" &&
         cell <= "2100";
}

bool has_letters(std::string_view cell) {
  return std::ranges::any_of(cell, is_any_letter);
}

}  // namespace millrace
