#include "tasks/readers/xml/quick_xml_parser.h"

#include "tasks/readers/xml/piece_walk.h"
#include "tasks/readers/xml/plain_xml.h"

namespace millrace {

bool parse_xml_quickly(std::string_view head, ByteStream* rest, DocumentEvents& events,
                       std::size_t piece_bytes) {
  PlainXml document(head, rest, piece_bytes);
  try {
    if (!document.starts_plain()) {
      if (head.empty()) throw ReadCarefully();
      return false;
    }
    PieceWalk walk(events, document.opening());
    while (const PlainPiece* piece = document.next()) walk.report(*piece);
    walk.finish();
  } catch (const BadData&) {
    throw ReadCarefully();
  }
  return true;
}

}  // namespace millrace
