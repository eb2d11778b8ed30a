#pragma once

#include <algorithm>
#include <string_view>

#include "tasks/system/text.h"

namespace millrace {

// `words` has blanks between them.
inline bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, ' '), word) > 0;
}

}  // namespace millrace
