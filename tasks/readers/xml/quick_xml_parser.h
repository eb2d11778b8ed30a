#pragma once

#include <string_view>

#include "tasks/readers/events.h"
#include "tasks/system/byte_stream.h"

namespace millrace {

// A piece and its tree stay in the processor's cache while they are walked.
inline constexpr std::size_t kXmlPieceBytes = std::size_t{16} * 1024;
inline constexpr std::size_t kXmlPiecesPerRead = 8;

class Dtd;

struct QuickXmlOptions {
  const Dtd* dtd = nullptr;  // as in XmlOptions
  std::size_t threads = 1;   // that may parse pieces, with the caller's
  std::size_t piece_bytes = kXmlPieceBytes;
};

// Parses `head`, and then `rest` if given, with pugixml, for as long as the document is plain
// enough for that to be right. Where it stops being so inside its root, libxml2 takes over.
//
// Returns false, having touched neither `rest` nor `events`, if `head` is not plain. Throws
// ReadCarefully if the root's start is not, and for any BadData: only libxml2 gives verdicts, and
// it knows their place once it has read the whole document.
bool parse_xml_quickly(std::string_view head, ByteStream* rest, DocumentEvents& events,
                       const QuickXmlOptions& options = {});

}  // namespace millrace
