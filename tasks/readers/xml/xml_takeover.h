#pragma once

#include "tasks/readers/xml/piece_walk.h"
#include "tasks/readers/xml/streaming_xml_parser.h"

namespace millrace {

// Has libxml2 read the rest of a document, from the walk's place inside the root. `unread` starts
// there. `events`, which are the walk's, get only what they have not had, and then the end.
void take_over_from(PieceWalk& walk, ByteStream& unread, DocumentEvents& events, const Dtd* dtd);

}  // namespace millrace
