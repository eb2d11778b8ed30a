#include "tasks/readers/forbidden_characters.h"

#include <fmt/core.h>

#include "tasks/system/text.h"

namespace millrace {

std::string code_point(std::uint32_t code) {
  return fmt::format("U+{:04X}", code);
}

std::optional<std::uint32_t> surrogate_at_start(std::string_view bytes) {
  if (bytes.size() < 3 || bytes[0] != '\xED' || !is_continuation_byte(bytes[1]) ||
      !is_continuation_byte(bytes[2]))
    return std::nullopt;
  const auto bits = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]) & 0x3FU; };
  const std::uint32_t code = 0xD000U | bits(1) << 6U | bits(2);
  return is_surrogate(code) ? std::optional(code) : std::nullopt;
}

Fault half_of_pair(std::string_view what) {
  return {fmt::format("{} is half of a surrogate pair, not a character", what),
          "Have the sender write the whole character as one. This happens when text is cut or "
          "escaped in the middle of an emoji."};
}

}  // namespace millrace
