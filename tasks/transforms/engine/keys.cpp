#include "tasks/transforms/engine/keys.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <span>

#include "tasks/expression/cells.h"
#include "tasks/expression/unicode.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using expression::Type;
using expression::Value;

// The first byte of a value.
constexpr char kLowNull = 0;
constexpr char kNegative = 1;
constexpr char kZero = 2;
constexpr char kPositive = 3;
constexpr char kNoNumber = 4;
constexpr char kHighNull = 5;

// The most that a key's part takes beside its text. A real has fewer digits than a decimal.
constexpr std::size_t kMostPartBytes = 48;

// Each of these writes to bytes that are known to be there, and returns where it has ended.
char* write_big_endian(char* to, std::uint64_t number, unsigned bytes) {
  while (bytes-- > 0) *to++ = static_cast<char>(number >> (8U * bytes));
  return to;
}

void invert(char* from, char* end) {
  for (char& byte : std::span(from, end)) byte = static_cast<char>(~byte);
}

// A number other than zero is its sign, the place of its first digit, and its digits up to the last
// that is not a zero. `digits` starts with that first one, and may have a point.
char* write_digits(char* to, bool is_negative, int exponent, std::string_view digits) {
  *to++ = is_negative ? kNegative : kPositive;
  char* const start = to;
  to = write_big_endian(to, static_cast<unsigned>(exponent + 1000), 2);
  while (digits.back() == '0' || digits.back() == '.') digits.remove_suffix(1);
  for (const char digit : digits) {
    if (digit != '.') *to++ = digit;
  }
  *to++ = '\0';
  if (is_negative) invert(start, to);
  return to;
}

// For units / 10^scale, which is what most numbers are.
char* write_short_number(char* to, std::int64_t units, int scale) {
  if (units == 0) return write_big_endian(to, kZero, 1);
  const fmt::format_int spelled(units);
  const std::string_view digits =
      std::string_view(spelled.data(), spelled.size()).substr(units < 0 ? 1 : 0);
  return write_digits(to, units < 0, static_cast<int>(digits.size()) - scale, digits);
}

// A number is spelled with an optional sign, digits, a point and an exponent.
char* write_any_number(char* to, const Value& number) {
  thread_local std::string spelled;
  spelled.clear();
  number.append(spelled);
  std::string_view text = spelled;
  int exponent = 0;
  if (const std::size_t e = text.find('e'); e != std::string_view::npos) {
    std::from_chars(text.begin() + e + (text[e + 1] == '+' ? 2 : 1), text.end(), exponent);
    text = text.substr(0, e);
  }
  const std::size_t first = text.find_first_of("123456789");
  if (first == std::string_view::npos) return write_big_endian(to, kZero, 1);
  const std::size_t point = std::min(text.find('.'), text.size());
  exponent += static_cast<int>(point) - static_cast<int>(first) + (first > point ? 1 : 0);
  return write_digits(to, text[0] == '-', exponent, text.substr(first));
}

// Ends in a byte lower than any in it, so that a shorter text comes first.
char* write_text(char* to, std::string_view text) {
  *to++ = kNoNumber;
  for (const char byte : text) *to++ = static_cast<char>(byte + 1);  // UTF-8 has no 0xFF
  *to++ = '\0';
  return to;
}

char* write_ascending(char* to, const Value& value, const KeyOrder& order) {
  switch (value.type()) {
    case Type::null:
      return write_big_endian(to, order.nulls_low ? kLowNull : kHighNull, 1);
    case Type::text:
      return order.ignores_case ? write_text(to, expression::fold_case(value.as_text()))
                                : write_text(to, value.as_text());
    case Type::date: {
      const expression::Date instant = value.as_date().in_utc();
      *to++ = kNoNumber;
      to = write_big_endian(to, static_cast<std::uint64_t>(instant.day + 1'000'000), 3);
      return write_big_endian(to, static_cast<std::uint64_t>(instant.nanosecond), 6);
    }
    case Type::integer:
      return write_short_number(to, value.as_integer(), 0);
    case Type::decimal: {
      const expression::Decimal number = value.as_decimal();
      const auto units = static_cast<std::int64_t>(number.units());
      if (units == number.units()) return write_short_number(to, units, number.scale());
      break;
    }
    case Type::real:
      break;
  }
  return write_any_number(to, value);
}

// Enlarges `room`, so that so many bytes follow `at`.
char* place_in(std::string& room, std::size_t at, std::size_t bytes) {
  if (room.size() < at + bytes) room.resize(at + bytes + at / 2);
  return &room[at];
}

// Gives the part that was written from `start` to `end` its direction, and returns its length.
std::size_t finish_part(char* start, char* end, const KeyOrder& order) {
  if (order.descending) invert(start, end);
  return static_cast<std::size_t>(end - start);
}

// Writes over `room` from `at` on, and returns where the part ends.
std::size_t write_part(std::string& room, std::size_t at, const Value& value,
                       const KeyOrder& order) {
  // Folded, a character may take more bytes. A byte that is no character may take four.
  const std::size_t text_bytes = value.type() == Type::text ? value.as_text().size() : 0;
  char* const start =
      place_in(room, at, kMostPartBytes + text_bytes * (order.ignores_case ? 4 : 1));
  return at + finish_part(start, write_ascending(start, value, order), order);
}

// No expression can hold such a number, but a column can. Its key is that of one beyond all others.
std::size_t write_infinity(std::string& room, std::size_t at, double infinity,
                           const KeyOrder& order) {
  constexpr int kBeyondExponents = 9999;
  char* const start = place_in(room, at, kMostPartBytes);
  return at + finish_part(start, write_digits(start, infinity < 0, kBeyondExponents, "1"), order);
}

}  // namespace

void append_key(std::string& key, const Value& value, const KeyOrder& order) {
  key.resize(write_part(key, key.size(), value, order));
}

void KeyFields::add(std::size_t field, const ColumnType& type, const KeyOrder& order) {
  parts_.push_back({field, expression::type_of(type.kind), order});
}

const std::string& KeyFields::of(const RowBatch& rows, std::size_t row) {
  key_.resize(write(rows, row, key_, 0));
  return key_;
}

[[gnu::flatten]] std::size_t KeyFields::write(const RowBatch& rows, std::size_t row,
                                              std::string& room, std::size_t at) {
  had_null_ = false;
  if (id_ != nullptr || link_) {
    constexpr unsigned kOriginBytes = 3;
    had_null_ = link_ && rows.column(*link_).is_null(row);
    std::int64_t id = link_ ? 0 : rows.links(row).*id_;
    if (link_ && !had_null_) id = rows.cell(row, *link_).integer;
    char* to =
        write_big_endian(place_in(room, at, kMostPartBytes), rows.links(row).origin, kOriginBytes);
    write_big_endian(to, static_cast<std::uint64_t>(id), sizeof id);
    at += kOriginBytes + sizeof id;
  }
  for (const Part& part : parts_) {
    if (part.type == Type::real) {
      const Cell cell = rows.cell(row, part.field);
      if (cell.holds == Holds::real && std::isinf(cell.real)) {
        at = write_infinity(room, at, cell.real, part.order);
        continue;
      }
    }
    const Value value = expression::value_in(rows.column(part.field), row, part.type, room_);
    had_null_ |= value.is_null();
    at = write_part(room, at, value, part.order);
  }
  return at;
}

}  // namespace millrace
