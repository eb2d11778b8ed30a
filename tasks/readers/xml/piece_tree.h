#pragma once

#include <cstdint>
#include <pugixml.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/xml/plain_xml.h"

namespace millrace {

// One piece of a document, as pugixml has parsed it.
//
// A piece is made to parse by itself: start tags for the elements that are open go before it, and
// a marker element after it. pugixml keeps the tree when it misses end tags, and the marker's
// ancestors are the elements that stay open.
class PieceTree {
 public:
  // Names are read a word at a time, so this many bytes follow each.
  static constexpr std::size_t kPadding = sizeof(std::uint64_t);

  // `open_tags` is like "<orders><order>". Returns false if pugixml finds an error.
  bool parse(const PlainPiece& piece, std::string_view open_tags, bool all_whitespace);

  pugi::xml_node top() const { return tree_; }
  // Outermost first, with the marker.
  std::span<const pugi::xml_node> way_to_marker() const { return way_to_marker_; }
  // Where a name or value of the tree starts in the piece's text.
  std::size_t offset_of(const char* word) const {
    return static_cast<std::size_t>(word - text_in_source_);
  }

 private:
  std::string source_;  // which pugixml overwrites
  const char* text_in_source_ = nullptr;
  pugi::xml_document tree_;
  std::vector<pugi::xml_node> way_to_marker_;
};

}  // namespace millrace
