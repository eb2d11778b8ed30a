// The checks on bytes that pugixml does not make. What passes them, and then the checks on names
// in quick_xml_parser.cpp, means to pugixml exactly what it means to libxml2.
#pragma once

#include <optional>
#include <string_view>

namespace millrace {

struct PlainXml {
  std::size_t begin = 0;  // the content, without the declaration and outer blanks
  std::size_t end = 0;
  bool has_sections = false;         // comments or CDATA, which split text into pieces
  bool has_blank_reference = false;  // such as &#32;
};

// Empty unless `bytes` are valid UTF-8 XML 1.0 characters with no DOCTYPE, no processing
// instruction, and only predefined entities. Empty does not mean malformed.
std::optional<PlainXml> scan_plain_xml(std::string_view bytes);

}  // namespace millrace
