#include "tasks/expression/unicode.h"

#include <unicode/uchar.h>

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace::expression {
namespace {

UChar32 take_folded(std::string_view& text) {
  return u_foldCase(static_cast<UChar32>(decode(take_first(text))), U_FOLD_CASE_DEFAULT);
}

}  // namespace

std::size_t count_columns(std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) {
    const auto code = static_cast<UChar32>(decode(take_first(text)));
    const int width = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
    if (u_charType(code) != U_NON_SPACING_MARK)
      columns += width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
  }
  return columns;
}

std::size_t bytes_of(std::string_view text, std::int64_t count) {
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) take_first(rest);
  return text.size() - rest.size();
}

std::string_view take_first(std::string_view& text) {
  std::size_t length = 1;
  while (length < text.size() && is_continuation_byte(text[length])) ++length;
  const std::string_view character = text.substr(0, length);
  text.remove_prefix(length);
  return character;
}

std::string_view take_last(std::string_view& text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && is_continuation_byte(text[start])) --start;
  const std::string_view character = text.substr(start);
  text.remove_suffix(character.size());
  return character;
}

char32_t decode(std::string_view character) {
  constexpr char32_t kReplacement = 0xFFFD;
  char32_t code = static_cast<unsigned char>(character[0]);
  if (character.size() == 1) return code < 0x80 ? code : kReplacement;
  if (character.size() > 4) return kReplacement;
  code &= 0x7FU >> character.size();
  for (const char byte : character.substr(1))
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  return code;
}

std::string encode(char32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const std::size_t length =
      2 + static_cast<std::size_t>(code >= 0x800) + static_cast<std::size_t>(code >= 0x10000);
  std::string bytes(length, '\0');
  for (std::size_t i = length - 1; i > 0; --i, code >>= 6U)
    bytes[i] = static_cast<char>(0x80U | (code & 0x3FU));
  bytes[0] = static_cast<char>((0xF00U >> length) | code);
  return bytes;
}

char32_t to_upper(char32_t code) {
  return static_cast<char32_t>(u_toupper(static_cast<UChar32>(code)));
}

char32_t to_lower(char32_t code) {
  return static_cast<char32_t>(u_tolower(static_cast<UChar32>(code)));
}

bool is_part_of_word(char32_t code) {
  const auto character = static_cast<UChar32>(code);
  // A combining accent or a vowel sign belongs to the letter before it.
  return u_isalnum(character) != 0 || (U_GET_GC_MASK(character) & U_GC_M_MASK) != 0;
}

std::size_t match_prefix(std::string_view text, std::string_view prefix, bool match_case) {
  if (match_case) return text.starts_with(prefix) ? prefix.size() : 0;
  std::string_view rest = text;
  while (!prefix.empty()) {
    if (rest.empty() || take_folded(rest) != take_folded(prefix)) return 0;
  }
  return text.size() - rest.size();
}

std::string fold_case(std::string_view text) {
  std::string folded;
  while (!text.empty()) folded += encode(static_cast<char32_t>(take_folded(text)));
  return folded;
}

int compare_ignoring_case(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (const int difference = take_folded(a) - take_folded(b)) return difference;
  }
  return static_cast<int>(b.empty()) - static_cast<int>(a.empty());
}

}  // namespace millrace::expression
