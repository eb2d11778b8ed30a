#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace millrace {

// Sums in single bytes, which the compiler can do sixteen at a time.
inline std::int64_t count_line_feeds(std::string_view text) {
  constexpr std::size_t kBlock = 240;
  std::int64_t count = 0;
  for (; !text.empty(); text.remove_prefix(std::min(text.size(), kBlock))) {
    unsigned char in_block = 0;
    for (const char c : text.substr(0, kBlock)) in_block += c == '\n' ? 1 : 0;
    count += in_block;
  }
  return count;
}

}  // namespace millrace
