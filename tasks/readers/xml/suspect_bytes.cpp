#include "tasks/readers/xml/suspect_bytes.h"

#include <array>
#include <bit>

#include "tasks/readers/byte_block.h"

namespace millrace {
namespace {

std::uint32_t suspects_in(ByteBlock block) {
  const auto is = [&](char byte) { return block.equal(ByteBlock::filled_with(byte)); };
  const ByteBlock controls =
      block.at_most(ByteBlock::filled_with('\x1F')).without(is('\n') | is('\t') | is('\r'));
  return (controls | is('&') | is('!') | is('?') | is(']') | is('\xEF')).bits();
}

}  // namespace

std::size_t find_suspect(std::string_view text, std::size_t at) {
  for (; at + ByteBlock::kSize <= text.size(); at += ByteBlock::kSize) {
    if (const std::uint32_t found = suspects_in(ByteBlock::load(&text[at])); found != 0)
      return at + static_cast<std::size_t>(std::countr_zero(found));
  }
  // The NULs after the text's last bytes are suspects too, which gives its size.
  std::array<char, ByteBlock::kSize> last{};
  text.copy(last.data(), last.size(), at);
  return at + static_cast<std::size_t>(std::countr_zero(suspects_in(ByteBlock::load(last.data()))));
}

}  // namespace millrace
