#include "tasks/readers/csv/csv_spelling.h"

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// Moves the digits that `text` starts with to `out`, and counts them.
std::size_t move_digits(std::string_view& text, std::string& out) {
  const auto count =
      static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  out += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

// Every digit is kept, so "1.200,50" gives "1200.50".
bool respell_number(std::string_view text, const CsvSpelling& spelling, std::string& out) {
  if (text.starts_with('-') || text.starts_with('+')) {
    out += text[0];
    text.remove_prefix(1);
  }
  const std::size_t leading = move_digits(text, out);
  if (leading == 0) return false;
  while (!spelling.thousands_mark.empty() && text.starts_with(spelling.thousands_mark)) {
    text.remove_prefix(spelling.thousands_mark.size());
    if (leading > 3 || move_digits(text, out) != 3) return false;
  }
  if (text.starts_with(spelling.decimal_mark)) {
    text.remove_prefix(1);
    out += '.';
    if (move_digits(text, out) == 0) return false;
  }
  return text.empty();
}

}  // namespace

std::optional<std::string_view> CsvSpelling::plain(std::string_view value,
                                                   std::string& room) const {
  const std::string_view text = trim(value);
  if (std::ranges::count(nulls, text) > 0) return std::nullopt;
  room.clear();
  if (const auto time = date_format ? date_format->parse(text) : std::nullopt) {
    if (time->is_midnight() && !time->offset) {
      time->append_date(room);
    } else {
      time->append_timestamp(room);
    }
    return room;
  }
  const bool has_marks = decimal_mark != '.' || !thousands_mark.empty();
  if (has_marks && respell_number(text, *this, room)) return room;
  return value;
}

}  // namespace millrace
