#include "tasks/rows/value_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// A number in plain notation, without the zeros that carry no value.
struct Digits {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
};

std::string_view take_digits(std::string_view& text) {
  std::size_t length = 0;
  while (length < text.size() && is_digit(text[length])) ++length;
  const std::string_view digits = text.substr(0, length);
  text.remove_prefix(length);
  return digits;
}

// JSON writers spell 0.00001 as 1e-05. The digits are laid out again in `room`.
bool apply_exponent(std::string_view text, Digits& digits, std::string& room) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int exponent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
  if (error != std::errc() || end != text.end() || exponent < -400 || exponent > 400) return false;
  const auto zeros = static_cast<std::size_t>(std::abs(exponent));
  room.assign(exponent < 0 ? zeros : 0, '0').append(digits.whole).append(digits.fraction);
  room.append(exponent > 0 ? zeros : 0, '0');
  const std::size_t point = digits.whole.size() + (exponent > 0 ? zeros : 0);
  digits.whole = std::string_view(room).substr(0, point);
  digits.fraction = std::string_view(room).substr(point);
  return true;
}

bool read_digits(std::string_view text, char mark, Digits& digits, std::string& room) {
  digits.negative = text.starts_with('-');
  if (digits.negative || text.starts_with('+')) text.remove_prefix(1);
  digits.whole = take_digits(text);
  if (text.starts_with(mark)) {
    text.remove_prefix(1);
    digits.fraction = take_digits(text);
  }
  if (digits.whole.empty() && digits.fraction.empty()) return false;
  if (!text.empty()) {
    const bool has_exponent = text[0] == 'e' || text[0] == 'E';
    if (!has_exponent || !apply_exponent(text.substr(1), digits, room)) return false;
  }
  while (digits.whole.starts_with('0')) digits.whole.remove_prefix(1);
  while (digits.fraction.ends_with('0')) digits.fraction.remove_suffix(1);
  return true;
}

// The shortest way, for a number that is only digits and perhaps a minus and a decimal mark, and
// that clearly fits. False leaves the verdict to the general way.
template <Kind NumberKind>
bool add_plain_number(std::string_view text, const ValueParser& parser, RowBatch& batch) {
  if (text.empty() || text.size() > kExactDigits) return false;
  const bool negative = text[0] == '-';
  const char* at = text.begin() + (negative ? 1 : 0);
  std::int64_t value = 0;
  const auto read_on = [&] {
    const char* from = at;
    for (; at != text.end(); ++at) {
      const std::uint64_t digit = static_cast<unsigned char>(*at) - std::uint64_t{'0'};
      if (digit > 9) break;
      value = value * 10 + static_cast<std::int64_t>(digit);
    }
    return static_cast<int>(at - from);
  };
  const ColumnType& type = parser.type;
  const int whole = read_on();
  int fraction = 0;
  if (NumberKind == Kind::decimal && at != text.end() && *at == parser.decimal_mark) {
    ++at;
    for (fraction = read_on(); fraction > 0 && value % 10 == 0; --fraction) value /= 10;
  }
  if (whole == 0 || at != text.end()) return false;
  if (NumberKind == Kind::decimal && type.precision > 0 &&
      (fraction > type.scale || whole > type.precision - type.scale))
    return false;
  if (NumberKind == Kind::integer || type.scale == 0) {
    batch.add_integer(negative ? -value : value);
  } else {
    batch.add_decimal({negative ? -value : value, static_cast<std::uint8_t>(fraction), 0});
  }
  return true;
}

bool add_integer(std::string_view text, RowBatch& batch) {
  if (text.size() > 1 && text[0] == '+' && is_digit(text[1])) text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return false;
  batch.add_integer(value);
  return true;
}

bool fits(const Digits& digits, const ColumnType& type) {
  return type.precision == 0 || (std::ssize(digits.fraction) <= type.scale &&
                                 std::ssize(digits.whole) <= type.precision - type.scale);
}

bool add_decimal(std::string_view text, const ValueParser& parser, RowBatch& batch) {
  std::string room;
  Digits digits;
  if (!read_digits(text, parser.decimal_mark, digits, room) || !fits(digits, parser.type))
    return false;

  std::string_view significant = digits.fraction;
  while (digits.whole.empty() && significant.starts_with('0')) significant.remove_prefix(1);
  if (digits.whole.size() + significant.size() > DecimalValue::kMostDigits ||
      digits.fraction.size() > DecimalValue::kMostDigits) {
    const auto width = std::max<std::ptrdiff_t>(std::ssize(digits.fraction), parser.type.scale);
    batch.add_text(fmt::format("{}{:0>1}{}{:0<{}}", digits.negative ? "-" : "", digits.whole,
                               width > 0 ? "." : "", digits.fraction, width));
    return true;
  }
  Int128 units = 0;
  for (const char digit : digits.whole) units = units * 10 + (digit - '0');
  for (const char digit : significant) units = units * 10 + (digit - '0');
  const auto scale = static_cast<std::uint8_t>(digits.fraction.size());
  add_decimal_as(parser.type, {digits.negative ? -units : units, scale, 0}, batch);
  return true;
}

bool add_real(std::string_view text, char mark, RowBatch& batch) {
  std::string respelled;
  if (mark != '.') {
    if (text.find('.') != std::string_view::npos) return false;
    respelled = text;
    std::ranges::replace(respelled, mark, '.');
    text = respelled;
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  // SQLite would store NaN as NULL.
  if (error != std::errc() || end != text.end() || std::isnan(value)) return false;
  batch.add_real(value);
  return true;
}

bool add_boolean(std::string_view text, RowBatch& batch) {
  const auto is = [&](std::string_view word) { return equal_ignoring_case(text, word); };
  const bool yes = is("true") || is("1") || is("yes") || is("y");
  if (!yes && !(is("false") || is("0") || is("no") || is("n"))) return false;
  batch.add_integer(yes ? 1 : 0);
  return true;
}

std::optional<CivilTime> read_time(std::string_view text, const ValueParser& parser) {
  return parser.format ? parser.format->parse(text) : parse_iso_time(text);
}

// The shortest way, for a day that is spelled as 2026-01-31. False leaves the verdict to the
// general way.
bool add_plain_date(std::string_view text, RowBatch& batch) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  bool all_digits = true;
  const auto pair_at = [&](std::size_t at) {
    all_digits = all_digits && is_digit(text[at]) && is_digit(text[at + 1]);
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  };
  const int year = pair_at(0) * 100 + pair_at(2);
  const auto day = std::chrono::year(year) / pair_at(5) / pair_at(8);
  if (!all_digits || year < 1 || !day.ok()) return false;
  batch.add_date(
      {static_cast<std::int32_t>(std::chrono::sys_days(day).time_since_epoch().count())});
  return true;
}

bool add_time(std::string_view text, const ValueParser& parser, RowBatch& batch) {
  const auto time = read_time(text, parser);
  if (!time) return false;
  if (parser.type.kind != Kind::timestamp) {
    if (!time->is_midnight()) return false;
    batch.add_date(DateValue::of(*time));
  } else if (const auto timestamp = TimestampValue::of(*time)) {
    batch.add_timestamp(*timestamp);
  } else {
    std::string spelled;
    time->append_timestamp(spelled);
    batch.add_text(spelled);
  }
  return true;
}

bool has_leading_zero(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return text.size() > 1 && text[0] == '0' && is_digit(text[1]);
}

// Marks that do not stand between groups of three stay, so that the number is refused.
std::string_view without_thousands(std::string_view text, const std::string& mark,
                                   std::string& room) {
  std::string_view rest = text;
  if (rest.starts_with('-') || rest.starts_with('+')) rest.remove_prefix(1);
  const std::string_view first = take_digits(rest);
  if (first.empty() || first.size() > 3 || first[0] == '0') return text;
  room = text.substr(0, text.size() - rest.size());
  while (rest.starts_with(mark)) {
    rest.remove_prefix(mark.size());
    const std::string_view group = take_digits(rest);
    if (group.size() != 3) return text;
    room += group;
  }
  return room += rest;
}

bool is_number(std::string_view text, char mark) {
  std::string room;
  Digits digits;
  return read_digits(text, mark, digits, room);
}

}  // namespace

// Each type has a function of its own, so that none saves the registers that another needs.
template <Kind NumberKind>
[[gnu::noinline, gnu::flatten]] bool ValueParser::add_number(std::string_view text,
                                                             RowBatch& batch) const {
  return add_plain_number<NumberKind>(text, *this, batch) || add_any_spelling(text, batch);
}

[[gnu::noinline, gnu::flatten]] bool ValueParser::add_date(std::string_view text,
                                                           RowBatch& batch) const {
  return add_plain_date(text, batch) || add_any_spelling(text, batch);
}

bool ValueParser::add_typed(std::string_view text, RowBatch& batch) const {
  if (leading_zeros && thousands_mark.empty()) {
    if (type.kind == Kind::integer) return add_number<Kind::integer>(text, batch);
    if (type.kind == Kind::decimal) return add_number<Kind::decimal>(text, batch);
    if (type.kind == Kind::date && !format) return add_date(text, batch);
  }
  return add_any_spelling(text, batch);
}

[[gnu::noinline]] bool ValueParser::add_any_spelling(std::string_view text, RowBatch& batch) const {
  text = trim(text);
  if (text.empty()) {
    batch.add_null();
    return true;
  }
  if (!leading_zeros && has_leading_zero(text)) return false;
  if (!thousands_mark.empty()) {
    thread_local std::string room;
    text = without_thousands(text, thousands_mark, room);
  }
  switch (type.kind) {
    case Kind::integer:
      return add_integer(text, batch);
    case Kind::decimal:
      return add_decimal(text, *this, batch);
    case Kind::real:
      return add_real(text, decimal_mark, batch);
    case Kind::boolean:
      return add_boolean(text, batch);
    default:
      return add_time(text, *this, batch);
  }
}

std::string ValueParser::cause(std::string_view text) const {
  const std::string value = in_quotes(text);
  if (type.kind == Kind::text) return fmt::format("{} is longer than {} holds", value, type.name());
  if (!leading_zeros && has_leading_zero(trim(text)))
    return value + " has leading zeros, which a number would lose";
  if (type.kind == Kind::decimal && is_number(trim(text), decimal_mark)) {
    return fmt::format("{} has more digits than {} holds", value, type.name());
  }
  if (type.kind == Kind::date && read_time(trim(text), *this)) {
    return fmt::format("{} has a time of day, which a date cannot hold", value);
  }
  if (type.kind == Kind::date || type.kind == Kind::timestamp) {
    const char* iso = type.kind == Kind::date ? "YYYY-MM-DD" : "YYYY-MM-DD HH24:MI:SS";
    return fmt::format("{} is not a valid {} in the form {}", value, type.name(),
                       format ? format->pattern() : iso);
  }
  return fmt::format("{} is not {}", value,
                     type.kind == Kind::integer ? "a 64-bit integer" : "a " + type.name());
}

std::string ValueParser::remedy(std::string_view text) const {
  if (type.kind == Kind::text) return "Correct the value, or declare a longer text(n).";
  text = trim(text);
  if (!leading_zeros && has_leading_zero(text))
    return "If the column is a code, declare it as text. If not, remove `leading_zeros: false`.";
  if (type.kind == Kind::date && read_time(text, *this)) return "Declare the column a timestamp.";
  if (type.kind == Kind::date || type.kind == Kind::timestamp) {
    return "Correct the value, or give the column the `format` that the file uses, such as "
           "DD/MM/YYYY or MM/DD/YYYY.";
  }
  if (type.kind == Kind::boolean) return "Write true, false, 1, 0, yes or no, or use type text.";
  if (is_number(text, decimal_mark)) return "Correct the value, or declare a wider decimal(p,s).";
  const char other_mark = decimal_mark == '.' ? ',' : '.';
  if (type.kind != Kind::integer && is_number(text, other_mark)) {
    return fmt::format("If '{0}' is the decimal mark, give the column `decimal_mark: \"{0}\"`.",
                       other_mark);
  }
  return "Correct the value, or declare the column as text. If it has thousands separators, give "
         "the column `thousands_mark`.";
}

bool may_have_thousands_point(std::string_view text) {
  text = trim(text);
  std::string room;
  return text.size() > 4 && text[text.size() - 4] == '.' &&
         without_thousands(text, ".", room).size() < text.size();
}

}  // namespace millrace
