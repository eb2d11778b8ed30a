#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

enum class LineEnd { crlf, lf, cr };
inline std::vector<std::string> names_of(LineEnd /*tag*/) {
  return {"crlf", "lf", "cr"};
}

constexpr std::string_view characters_of(LineEnd end) {
  if (end == LineEnd::crlf) return "\r\n";
  return end == LineEnd::lf ? "\n" : "\r";
}

// A line end in a file's encoding. Both are empty if its rows have none.
struct EncodedLineEnd {
  bool operator==(const EncodedLineEnd&) const = default;

  std::string bytes;
  std::string last_character;
};

}  // namespace millrace
