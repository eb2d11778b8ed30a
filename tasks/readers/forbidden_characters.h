// How the parsers name a character that no document may hold.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tasks/system/error.h"

namespace millrace {

constexpr bool is_surrogate(std::uint32_t code) {
  return code >= 0xD800 && code <= 0xDFFF;
}

// "U+0010"
std::string code_point(std::uint32_t code);

// The surrogate that `bytes` start with, if they encode one as if it were a character of UTF-8.
std::optional<std::uint32_t> surrogate_at_start(std::string_view bytes);

// Says that `what`, such as "U+D83D", is half of a surrogate pair.
Fault half_of_pair(std::string_view what);

}  // namespace millrace
