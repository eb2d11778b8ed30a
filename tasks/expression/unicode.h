// UTF-8 text as a sequence of code points, here called characters.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tasks/system/text.h"

namespace millrace::expression {

// The width on a terminal: East Asian characters take two columns, and accents none.
std::size_t count_columns(std::string_view text);
// How many bytes the first `count` characters take: all of them, if there are fewer.
std::size_t bytes_of(std::string_view text, std::int64_t count);

// Each removes one character from `text`, which is not empty, and gives its bytes.
std::string_view take_first(std::string_view& text);
std::string_view take_last(std::string_view& text);

char32_t decode(std::string_view character);
// The result fits a string's own room, so this does not allocate.
std::string encode(char32_t code);

// One character for one, the same in every language.
char32_t to_upper(char32_t code);
char32_t to_lower(char32_t code);
// Texts that differ only in their letter case give the same result.
std::string fold_case(std::string_view text);
bool is_part_of_word(char32_t code);

// How many bytes at the start of `text` match `prefix`. 0 if they do not, or `prefix` is empty.
std::size_t match_prefix(std::string_view text, std::string_view prefix, bool match_case);
// Negative, 0 or positive.
int compare_ignoring_case(std::string_view a, std::string_view b);

}  // namespace millrace::expression
