#pragma once

#include <span>
#include <string_view>

#include "tasks/system/byte_stream.h"
#include "tasks/system/error.h"

namespace millrace {

struct XmlOpening {
  std::string_view bytes;  // the byte order mark, if any, and then what follows the blanks
  Position at{1, 1};       // where in the file the blanks end
};

// Fills `block` with a document's first bytes, less the blanks that it starts with. XML forbids
// those before the declaration, but templates write them, and they can mean nothing else.
XmlOpening read_xml_opening(ByteStream& bytes, std::span<char> block);

}  // namespace millrace
