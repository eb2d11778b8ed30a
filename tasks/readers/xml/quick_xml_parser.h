#pragma once

#include <span>

#include "tasks/readers/events.h"

namespace millrace {

// Parses a whole document in place with pugixml, if it is plain enough for that to be right.
//
// Returns false, having touched neither `bytes` nor `events`, if it sees at once that it is not.
// Throws ReadCarefully if it finds so later, or if `events` throws BadData: only libxml2 gives
// verdicts, and it knows the line.
bool parse_xml_quickly(std::span<char> bytes, DocumentEvents& events);

}  // namespace millrace
