// The checks on bytes that pugixml does not make. What passes them, and then the checks on names
// in piece_walk.cpp, means to pugixml exactly what it means to libxml2.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/events.h"
#include "tasks/readers/input/decoding_stream.h"
#include "tasks/system/byte_stream.h"

namespace millrace {

// What comes next may mean something else to pugixml than to libxml2, which may take over here.
class NotPlain : public ReadCarefully {};

// Part of a document. It ends just before a start tag, or with the document.
struct PlainPiece {
  std::string_view text;
  // A section is a comment, CDATA, a processing instruction or a DOCTYPE. It splits text into
  // several nodes.
  bool has_sections = false;
  bool has_blank_reference = false;  // such as &#32;
};

// Cuts a document into pieces of UTF-8, as long as it is plain: valid XML 1.0 characters, only the
// markup that plain_markup.h accepts, and a start tag every few MiB.
// A document that is not plain may still be well-formed.
class PlainXml {
 public:
  // Borrows `head`, and `rest` if given. Each piece but the last has at least `piece_bytes`.
  // `rest` is read about `pieces_per_read` at a time.
  PlainXml(std::string_view head, ByteStream* rest, std::size_t piece_bytes,
           std::size_t pieces_per_read)
      : uncut_(head), rest_(rest), piece_bytes_(piece_bytes), pieces_per_read_(pieces_per_read) {}

  // Call first. Checks all of a `head` that is UTF-8, and reads from `rest` only if `head` is
  // empty.
  bool starts_plain();
  // The declaration and blanks that come before the first piece. Valid until next().
  std::string_view opening() const { return opening_; }
  // Valid until the next call, and none after the last. Throws NotPlain.
  std::span<const PlainPiece> next();
  // From now on, pieces start with these bytes wherever they come soon enough.
  void prefer_cuts_before(std::string_view start) { preferred_start_ = start; }
  // The rest of the document in UTF-8: from one of the latest pieces on, or else from those that
  // next() has failed to give.
  MemoryStream unread(const PlainPiece* from);

 private:
  bool read_on();
  bool cut_pieces();
  std::size_t find_cut(std::size_t from) const;

  std::string_view uncut_;
  ByteStream* rest_;  // null once it has ended
  std::size_t piece_bytes_;
  std::size_t pieces_per_read_;
  std::string preferred_start_;
  std::string_view opening_;
  // A document in another encoding is all read through `rest_`, which is then `decoded_`.
  std::string undecoded_head_;
  std::optional<MemoryStream> undecoded_;
  std::optional<DecodingStream> decoded_;
  std::string window_;  // what `uncut_` and the pieces point into, after `head`
  std::vector<PlainPiece> pieces_;
  bool were_given_ = false;
};

}  // namespace millrace
