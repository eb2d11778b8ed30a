#pragma once

#include <string_view>

namespace millrace {

// The place of the first byte from `at` on that can make XML less than plain, or else the text's
// size. Those are & ! ? ], control characters but blanks, and the first byte of U+FFFE and U+FFFF.
std::size_t find_suspect(std::string_view text, std::size_t at);

}  // namespace millrace
