#include "tasks/readers/xml/xml_opening.h"

#include <algorithm>
#include <array>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// How the text after a byte order mark spells an ASCII character.
struct AsciiSpelling {
  std::string_view mark;
  std::size_t width = 1;
  std::size_t offset = 0;  // of the byte that is not zero
};

AsciiSpelling ascii_spelling_of(std::string_view text) {
  constexpr std::array<AsciiSpelling, 3> kMarked{
      {{kUtf8Mark}, {"\xFF\xFE", 2, 0}, {"\xFE\xFF", 2, 1}}};
  for (const AsciiSpelling& spelling : kMarked) {
    if (text.starts_with(spelling.mark)) return spelling;
  }
  return {};
}

// Returns how many bytes the blanks at the start of `text` take, and moves `at` past them.
std::size_t pass_blanks(std::string_view text, const AsciiSpelling& spelling, Position& at) {
  std::size_t size = 0;
  for (; size + spelling.width <= text.size(); size += spelling.width) {
    const std::string_view unit = text.substr(size, spelling.width);
    const char c = unit[spelling.offset];
    if (!is_space(c) || (spelling.width == 2 && unit[1 - spelling.offset] != 0)) break;
    at = c == '\n' ? Position{at.line + 1, 1} : Position{at.line, at.column + 1};
  }
  return size;
}

}  // namespace

XmlOpening read_xml_opening(ByteStream& bytes, std::span<char> block) {
  XmlOpening opening{{block.data(), bytes.fill(block)}};
  const AsciiSpelling spelling = ascii_spelling_of(opening.bytes);
  // UTF-16 without a mark would seem to have the other byte order if it lost one byte.
  if (spelling.mark.empty() && opening.bytes.find('\0') == 1) return opening;

  const std::span<char> room = block.subspan(spelling.mark.size());
  std::string_view text = opening.bytes.substr(spelling.mark.size());
  while (const std::size_t blanks = pass_blanks(text, spelling, opening.at)) {
    text.remove_prefix(blanks);
    std::ranges::copy(text, room.begin());
    text = {room.data(), text.size() + bytes.fill(room.subspan(text.size()))};
  }
  opening.bytes = {block.data(), spelling.mark.size() + text.size()};
  return opening;
}

}  // namespace millrace
