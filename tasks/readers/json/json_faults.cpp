#include "tasks/readers/json/json_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/error.hpp>

#include "tasks/readers/events.h"
#include "tasks/readers/forbidden_characters.h"
#include "tasks/readers/json/json_window.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kEscapeBytes = 6;  // as in \u00e9

// Whether `text` ends with the escape of a pair's first half, from \uD800 to \uDBFF.
bool ends_with_first_half(std::string_view text) {
  if (text.size() < kEscapeBytes) return false;
  const std::string escape = lower(text.substr(text.size() - kEscapeBytes + 1));
  const std::string_view before = text.substr(0, text.size() - escape.size());
  const std::size_t backslashes = before.size() - (before.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1 && escape >= "ud800" && escape <= "udbff";
}

// Boost.JSON has codes for only some of these. For the others it stops just after the first half,
// or within the escape that follows it.
bool is_unpaired_escape(const boost::system::error_code& error, std::string_view behind) {
  if (error == boost::json::error::illegal_leading_surrogate ||
      error == boost::json::error::illegal_trailing_surrogate)
    return true;
  for (std::size_t past = 0; past <= std::min(kEscapeBytes, behind.size()); ++past) {
    const std::size_t end = behind.size() - past;
    const bool is_cut_there = past == 0 || behind[end] == '\\';
    if (is_cut_there && ends_with_first_half(behind.substr(0, end)) &&
        (past < kEscapeBytes || error == boost::json::error::expected_hex_digit))
      return true;
  }
  return false;
}

bool starts_with_control(std::string_view text) {
  return !text.empty() && static_cast<unsigned char>(text[0]) < 0x20;
}

Fault control_in_json(char control) {
  const std::uint32_t code = static_cast<unsigned char>(control);
  const bool ends_line = control == '\n' || control == '\r';
  return {fmt::format("the control character {}{} is not allowed here in JSON", code_point(code),
                      ends_line ? ", a line break," : ""),
          fmt::format("Have the sender {}, or write it as \\u{:04x} inside a string.",
                      ends_line ? "finish the value before it" : "leave it out", code)};
}

Fault explain_json_error(const boost::system::error_code& error, std::string_view behind,
                         std::string_view ahead) {
  if (is_unpaired_escape(error, behind)) return half_of_pair("a \\u escape");
  if (const auto code = surrogate_at_start(ahead)) return half_of_pair(code_point(*code));
  if (starts_with_control(ahead)) return control_in_json(ahead[0]);
  const std::string_view line = ahead.substr(0, ahead.find('\n'));
  // Among bytes that are not UTF-8, there may be no place between characters to cut at.
  const std::string_view near = line.substr(0, std::max<std::size_t>(cut(line, 20).size(), 17));
  if (!is_utf8(near)) {
    return {fmt::format("the bytes at {} are not UTF-8", in_quotes(near)),
            "Set `encoding:` (--encoding) to the one that the sender uses."};
  }
  return {fmt::format("the JSON is not valid at {}: {}", in_quotes(near), error.message()),
          "Correct the file there. JSON has no comments, trailing commas or single quotes."};
}

}  // namespace

void refuse_json(const boost::system::error_code& error, std::string_view behind,
                 std::string_view ahead, Position at) {
  if (error == boost::json::error::too_deep) throw OverLimit::nesting(at);
  if (error == boost::json::error::string_too_large || error == boost::json::error::key_too_large)
    throw OverLimit::value(at);
  const bool ends_in_word = std::ranges::any_of(kNonFiniteWords, [&](std::string_view word) {
    return !ahead.empty() && ahead.size() < word.size() && word.starts_with(ahead);
  });
  if (ends_in_word) refuse_early_end(true, at);
  Fault fault = explain_json_error(error, behind, ahead);
  fault.at = at;
  throw Malformed(std::move(fault));
}

void refuse_same_line(std::string_view ahead, Position at) {
  Fault fault = starts_with_control(ahead)
                    ? control_in_json(ahead[0])
                    : Fault{"more follows the JSON value on the same line",
                            "Put each record on a line of its own, or all of them in one list."};
  fault.at = at;
  throw Malformed(std::move(fault));
}

void refuse_early_end(bool has_text, Position at) {
  throw Malformed(
      Fault{.cause = has_text ? "the file ends before the JSON value does" : "the file is empty",
            .remedy = "The transfer was cut off: have the whole file sent again.",
            .at = at,
            .ends_early = true});
}

}  // namespace millrace
