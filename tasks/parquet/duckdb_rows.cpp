#include "tasks/parquet/duckdb_rows.h"

#include <fmt/compile.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <utility>

#include "tasks/system/parsing.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kLongestInteger = 20;

constexpr auto kTens = [] {
  std::array<double, kExactDigits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Bytes beyond ASCII count too. They must be checked, and a bare byte order mark would be dropped.
constexpr auto kNeedsQuotes = [] {
  std::array<bool, 256> needs{};
  for (std::size_t byte = 0; byte < needs.size(); ++byte)
    needs[byte] = byte < ' ' || byte > '~' || byte == '"' || byte == ',';
  return needs;
}();

[[gnu::noinline]] void grow(std::vector<char>& buffer, std::size_t needed) {
  buffer.resize(needed + std::size_t{64} * 1024);
}

// True for a real day that is spelled as 2026-01-31.
[[gnu::flatten]] bool is_plain_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  bool has_digits = true;
  const auto pair_at = [&](std::size_t at) {
    has_digits &= is_digit(text[at]) && is_digit(text[at + 1]);
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  };
  const int year = pair_at(0) * 100 + pair_at(2);
  const std::chrono::year_month_day day = std::chrono::year(year) / pair_at(5) / pair_at(8);
  return has_digits && year > 0 && day.ok();
}

bool is_exact_as_double(std::int64_t value) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 53;
  return value >= -kLargest && value <= kLargest;
}

template <typename Number>
bool spells(std::string_view text) {
  return parse_number<Number>(text).has_value();
}

std::string_view without_end_zeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

// These three undo how SQLite stores the values of a column of any kind.
bool has_exact_numbers(Kind read_as) {
  return read_as == Kind::boolean || read_as == Kind::integer || read_as == Kind::decimal;
}

Kind kind_of_integer(std::int64_t value, Kind read_as) {
  const bool is_boolean = read_as == Kind::boolean && (value == 0 || value == 1);
  return is_boolean || read_as == Kind::decimal ? read_as : Kind::integer;
}

bool is_wide_decimal(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::size_t point = text.find('.');
  const std::string_view whole = text.substr(0, point);
  return text.size() > kExactDigits && is_whole_number(whole) &&
         (whole[0] != '0' || whole == "0") &&
         (point == std::string_view::npos || is_whole_number(text.substr(point + 1)));
}

Kind own_kind_of(const Cell& cell) {
  if (cell.meant != Kind::any && cell.holds != Holds::text) return cell.meant;
  switch (cell.holds) {
    case Holds::decimal:
      return Kind::decimal;
    case Holds::date:
      return Kind::date;
    default:
      return Kind::timestamp;
  }
}

}  // namespace

DuckDbRows::DuckDbRows(std::vector<ParquetColumn> columns) {
  for (ParquetColumn& column : columns) slots_.push_back({std::move(column)});
  next_ = slots_.data();
}

// There is always room for the comma after a value, and for the end of the line.
inline char* DuckDbRows::make_room(std::size_t bytes) {
  if (size_ + bytes + 2 > buffer_.size()) grow(buffer_, size_ + bytes);
  return buffer_.data() + size_;
}

inline bool DuckDbRows::end_value(char* end) {
  *end = ',';
  size_ = static_cast<std::size_t>(end + 1 - buffer_.data());
  ++next_;
  return true;
}

inline bool DuckDbRows::add_as_is(std::string_view text) {
  return end_value(std::copy(text.begin(), text.end(), make_room(text.size())));
}

// The kind that a value is written as: its column's, if that has one.
inline Kind DuckDbRows::kind_for(Kind own) {
  if (next_->column.type.kind != Kind::any) return next_->column.type.kind;
  next_->seen.kinds |= SeenValues::bit(own);
  return own;
}

void DuckDbRows::add_null() {
  end_value(make_room(0));
}

bool DuckDbRows::add_integer(std::int64_t value) {
  if (next_->column.holds_bytes || next_->seen.has_bytes) return false;
  const Kind kind = kind_for(kind_of_integer(value, next_->column.read_as));
  if (!is_exact_as_double(value)) {
    if (kind == Kind::real) return false;
    next_->seen.has_long_integer = true;
  }
  if (kind == Kind::integer) {
    return end_value(fmt::format_to(make_room(kLongestInteger), FMT_COMPILE("{}"), value));
  }
  if (kind == Kind::date || kind == Kind::timestamp) return false;
  return add_spelled(kind, spell({.holds = Holds::integer, .integer = value}, cell_room_));
}

// A double stands for the shortest decimal that gives it back, which is what was loaded.
bool DuckDbRows::add_real(double value) {
  if (next_->column.holds_bytes || next_->seen.has_bytes) return false;
  const Kind kind = kind_for(has_exact_numbers(next_->column.read_as) ? Kind::decimal : Kind::real);
  if (kind == Kind::decimal && add_short_decimal(value)) return true;
  if (kind == Kind::date || kind == Kind::timestamp) return false;
  std::array<char, 400> digits;  // the smallest double has 324 after its point
  const bool is_exact_kind = kind == Kind::decimal || kind == Kind::integer;
  char* const end =
      is_exact_kind
          ? std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr
          : std::to_chars(digits.begin(), digits.end(), value).ptr;
  const std::string_view text(digits.data(), end);
  return kind == Kind::real ? add_as_is(text) : add_spelled(kind, text);
}

// The usual amount takes this way, which is several times quicker than finding its digits.
bool DuckDbRows::add_short_decimal(double value) {
  const ColumnType& type = next_->column.type;
  if (!next_->column.has_fixed_digits() || type.scale > kExactDigits) return false;
  const double factor = kTens[static_cast<std::size_t>(type.scale)];
  const double units = std::rint(value * factor);
  const double bound = kTens[static_cast<std::size_t>(std::min(type.precision, kExactDigits))];
  if (units / factor != value || std::abs(units) >= bound) return false;
  const DecimalValue number{static_cast<std::int64_t>(units), static_cast<std::uint8_t>(type.scale),
                            0};
  return add_as_is(spell({.holds = Holds::decimal, .decimal = number}, cell_room_));
}

bool DuckDbRows::add_text(std::string_view text) {
  if (next_->column.holds_bytes) return add_escaped(text);
  if (next_->column.type.kind == Kind::text) return add_characters(text);
  const bool is_number = has_exact_numbers(next_->column.read_as) && is_wide_decimal(text);
  return !next_->seen.has_bytes &&
         add_spelled(kind_for(is_number ? Kind::decimal : Kind::text), text);
}

bool DuckDbRows::add_bytes(std::string_view bytes) {
  if (next_->column.holds_bytes) return add_escaped(bytes);
  const Kind kind = next_->column.type.kind;
  if (kind == Kind::text) return add_characters(bytes);
  if (kind != Kind::any || next_->seen.kinds != 0) return false;
  next_->seen.has_bytes = true;
  return add_escaped(bytes);
}

bool DuckDbRows::add(const Cell& cell) {
  if (cell.is_null()) {
    add_null();
    return true;
  }
  if (cell.holds == Holds::text) return add_text(cell.text);
  if (cell.holds == Holds::real) return add_real(cell.real);
  if (cell.holds == Holds::integer && (cell.meant == Kind::any || cell.meant == Kind::integer))
    return add_integer(cell.integer);
  return add_spelled(kind_for(own_kind_of(cell)), spell(cell, cell_room_));
}

bool DuckDbRows::add_spelled(Kind kind, std::string_view text) {
  switch (kind) {
    case Kind::integer:
      return spells<std::int64_t>(text) && add_as_is(text);
    case Kind::decimal:
      return add_decimal(text);
    case Kind::real:
      return spells<double>(text) && add_as_is(text);
    case Kind::boolean:
      if (text == "1" || text == "t" || text == "true") return add_as_is("1");
      return (text == "0" || text == "f" || text == "false") && add_as_is("0");
    case Kind::date:
      return is_plain_date(text) ? add_as_is(text) : add_time(kind, text);
    case Kind::timestamp:
      return add_time(kind, text);
    default:
      return add_characters(text);
  }
}

bool DuckDbRows::add_decimal(std::string_view text) {
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string_view whole = text.substr(0, point);
  std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if (whole.starts_with('-')) whole.remove_prefix(1);
  if (!is_whole_number(whole) || (point < text.size() && !is_whole_number(fraction))) return false;
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  fraction = without_end_zeros(fraction);

  const ColumnType& type = next_->column.type;
  if (next_->column.has_fixed_digits() &&
      (std::cmp_greater(whole.size(), type.precision - type.scale) ||
       std::cmp_greater(fraction.size(), type.scale)))
    return false;
  SeenValues& seen = next_->seen;
  seen.whole_digits = std::max(seen.whole_digits, whole.size());
  seen.fraction_digits = std::max(seen.fraction_digits, fraction.size());
  return add_as_is(text.substr(0, fraction.empty() ? point : point + 1 + fraction.size()));
}

bool DuckDbRows::add_time(Kind kind, std::string_view text) {
  constexpr int kFirstNanosecondYear = 1678;
  constexpr int kLastNanosecondYear = 2261;
  std::optional<CivilTime> time = parse_iso_time(text);
  if (!time) return false;
  if (kind == Kind::date) {
    if (time->offset || !time->is_midnight()) return false;
    return add_as_is(spell(DateValue::of(*time), time_room_));
  }
  time->fraction = without_end_zeros(time->fraction);
  SeenValues& seen = next_->seen;
  (time->offset ? seen.has_offset : seen.lacks_offset) = true;
  seen.fraction_digits = std::max(seen.fraction_digits, time->fraction.size());
  seen.has_far_year |= time->year < kFirstNanosecondYear || time->year > kLastNanosecondYear;
  time_room_.clear();
  time->in_utc().append_timestamp(time_room_);
  return add_as_is(time_room_);
}

bool DuckDbRows::add_characters(std::string_view text) {
  char* to = make_room(text.size());
  bool needs_quotes = text.empty();
  for (const char c : text) {
    needs_quotes |= kNeedsQuotes[static_cast<unsigned char>(c)];
    *to++ = c;
  }
  if (!needs_quotes) return end_value(to);
  if (!is_utf8(text)) return false;
  to = make_room(2 * text.size() + 2);
  *to++ = '"';
  for (const char c : text) {
    if (c == '"') *to++ = c;
    *to++ = c;
  }
  *to++ = '"';
  return end_value(to);
}

bool DuckDbRows::add_escaped(std::string_view bytes) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  if (bytes.empty()) return add_as_is("\"\"");
  char* to = make_room(4 * bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    to = std::ranges::copy(std::array{'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]}, to)
             .out;
  }
  return end_value(to);
}

// A lone column keeps its comma, so that NULL is never a blank line.
void DuckDbRows::end_row() {
  if (slots_.size() == 1) ++size_;
  buffer_[size_ - 1] = '\n';
  longest_row_ = std::max(longest_row_, size_ - row_start_);
  row_start_ = size_;
  next_ = slots_.data();
}

void DuckDbRows::drop_row() {
  size_ = row_start_;
  next_ = slots_.data();
}

std::string DuckDbRows::misfit(std::string_view value) const {
  const ParquetColumn& column = next_->column;
  const std::string shown = in_quotes(value);
  if (column.holds_bytes) return shown + " is not a blob";
  if (column.type.kind == Kind::any && (next_->seen.has_bytes || is_utf8(value)))
    return shown + " makes a mix of blobs and other values";
  if (!is_utf8(value)) return shown + " is not UTF-8 text";
  return fmt::format("{} does not fit {}", shown, column.type.name());
}

ParquetSchema DuckDbRows::schema() const {
  ParquetSchema fields;
  for (const Slot& slot : slots_) fields.push_back(field_for(slot.column, slot.seen));
  return fields;
}

}  // namespace millrace
