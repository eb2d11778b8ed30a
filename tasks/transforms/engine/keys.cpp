#include "tasks/transforms/engine/keys.h"

#include <array>
#include <charconv>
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

void append_big_endian(std::string& key, std::uint64_t number, int bytes) {
  while (bytes-- > 0) key += static_cast<char>(number >> (8U * static_cast<unsigned>(bytes)));
}

void invert(std::string& key, std::size_t from) {
  for (char& byte : std::span(key).subspan(from)) byte = static_cast<char>(~byte);
}

// `text` is a number as Value spells it: an optional sign, digits, a point and an exponent.
void append_number(std::string& key, std::string_view text) {
  int exponent = 0;
  if (const std::size_t e = text.find('e'); e != std::string_view::npos) {
    std::from_chars(text.begin() + e + (text[e + 1] == '+' ? 2 : 1), text.end(), exponent);
    text = text.substr(0, e);
  }
  const std::size_t first = text.find_first_of("123456789");
  if (first == std::string_view::npos) return key.push_back(kZero);
  const std::size_t point = std::min(text.find('.'), text.size());
  exponent += static_cast<int>(point) - static_cast<int>(first) + (first > point ? 1 : 0);

  key += text[0] == '-' ? kNegative : kPositive;
  const std::size_t start = key.size();
  append_big_endian(key, static_cast<unsigned>(exponent + 1000), 2);
  for (const char digit : text.substr(first, text.find_last_of("123456789") + 1 - first)) {
    if (digit != '.') key += digit;
  }
  key += '\0';
  if (text[0] == '-') invert(key, start);
}

// Ends in a byte lower than any in it, so that a shorter text comes first.
void append_text(std::string& key, std::string_view text, bool ignores_case) {
  const std::size_t start = key.size();
  if (!ignores_case) key += text;
  while (ignores_case && !text.empty())
    key +=
        expression::encode(expression::to_lower(expression::decode(expression::take_first(text))));
  for (char& byte : std::span(key).subspan(start)) ++byte;  // UTF-8 has no 0xFF
  key += '\0';
}

}  // namespace

void append_key(std::string& key, const Value& value, const KeyOrder& order) {
  const std::size_t start = key.size();
  if (value.is_null()) {
    key += order.nulls_low ? kLowNull : kHighNull;
  } else if (value.type() == Type::text) {
    key += kNoNumber;
    append_text(key, value.as_text(), order.ignores_case);
  } else if (value.type() == Type::date) {
    key += kNoNumber;
    const expression::Date instant = value.as_date().in_utc();
    append_big_endian(key, static_cast<std::uint64_t>(instant.day + 1'000'000), 3);
    append_big_endian(key, static_cast<std::uint64_t>(instant.nanosecond), 6);
  } else {
    thread_local std::string spelled;
    spelled.clear();
    value.append(spelled);
    append_number(key, spelled);
  }
  if (order.descending) invert(key, start);
}

void KeyFields::add(std::size_t field, const ColumnType& type, const KeyOrder& order) {
  parts_.push_back({field, expression::type_of(type.kind), order});
}

const std::string& KeyFields::of(const RowBatch& rows, std::size_t row) {
  key_.clear();
  had_null_ = false;
  if (id_ != nullptr || link_) {
    had_null_ = link_ && rows.column(*link_).is_null(row);
    std::int64_t id = link_ ? 0 : rows.links(row).*id_;
    if (link_ && !had_null_) id = rows.cell(row, *link_).integer;
    append_big_endian(key_, rows.links(row).origin, 3);
    append_big_endian(key_, static_cast<std::uint64_t>(id), 8);
  }
  for (const Part& part : parts_) {
    const Value value = expression::value_of(rows.cell(row, part.field), part.type, room_);
    had_null_ |= value.is_null();
    append_key(key_, value, part.order);
  }
  return key_;
}

}  // namespace millrace
