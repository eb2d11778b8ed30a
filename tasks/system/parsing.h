// Reads a number, or the word for an enumerator, from text that has nothing else.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace millrace {

// Empty unless all of the text is a number that the type can hold. A plus sign or a blank makes it
// none.
template <typename Number = std::int64_t>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// `words` has one for each enumerator, in their order. Empty if `word` is none of them.
template <typename Enum, typename Words>
std::optional<Enum> parse_word(const Words& words, std::string_view word) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] == word) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace millrace
