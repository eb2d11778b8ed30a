#include "tasks/readers/xml/quick_xml_parser.h"

#include "tasks/readers/xml/piece_parser.h"
#include "tasks/readers/xml/piece_walk.h"
#include "tasks/readers/xml/xml_takeover.h"

namespace millrace {
namespace {

// Several threads need enough to do between two reads.
constexpr std::size_t kPiecesPerSharedRead = 64;

void walk_pieces(PlainXml& document, DocumentEvents& events, const QuickXmlOptions& options) {
  PieceWalk walk(events, document.opening());
  PieceParser parser(document, walk.needs_all_whitespace(), options.threads);
  const PlainPiece* in_hand = nullptr;
  try {
    for (auto pieces = parser.next_pieces(); !pieces.empty(); pieces = parser.next_pieces()) {
      for (std::size_t index = 0; index < pieces.size(); ++index) {
        in_hand = &pieces[index];
        walk.report(*in_hand, parser.tree_of(index, walk.place().open_tags));
      }
      in_hand = nullptr;
    }
  } catch (const NotPlain&) {
    if (walk.place().depth == 0) throw;
    MemoryStream unread = document.unread(in_hand);
    return take_over_from(walk, unread, events, options.dtd);
  }
  walk.finish();
}

}  // namespace

bool parse_xml_quickly(std::string_view head, ByteStream* rest, DocumentEvents& events,
                       const QuickXmlOptions& options) {
  PlainXml document(head, rest, options.piece_bytes,
                    options.threads > 1 ? kPiecesPerSharedRead : kXmlPiecesPerRead);
  try {
    if (!document.starts_plain()) {
      if (head.empty()) throw ReadCarefully();
      return false;
    }
    walk_pieces(document, events, options);
  } catch (const BadData&) {
    throw ReadCarefully();
  }
  return true;
}

}  // namespace millrace
