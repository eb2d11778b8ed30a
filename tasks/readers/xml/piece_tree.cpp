#include "tasks/readers/xml/piece_tree.h"

#include <new>

namespace millrace {

bool PieceTree::parse(const PlainPiece& piece, std::string_view open_tags, bool all_whitespace) {
  constexpr std::string_view kMarker = "<_/>";
  source_.reserve(open_tags.size() + piece.text.size() + kMarker.size() + kPadding);
  source_.assign(open_tags).append(piece.text).append(kMarker);
  const std::size_t size = source_.size();
  source_.append(kPadding, '\0');
  const char* marker = &source_[size - kMarker.size()];
  text_in_source_ = marker - piece.text.size();

  // Indentation makes up half of a typical document's nodes.
  const unsigned options =
      pugi::parse_default | pugi::parse_comments | pugi::parse_pi | pugi::parse_doctype |
      pugi::parse_fragment | pugi::parse_embed_pcdata |
      (all_whitespace || piece.has_sections ? pugi::parse_ws_pcdata : pugi::parse_ws_pcdata_single);
  const pugi::xml_parse_result result =
      tree_.load_buffer_inplace(source_.data(), size, options, pugi::encoding_utf8);
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();

  // pugixml stops at its first error, so there was none before the marker if the tree has it.
  way_to_marker_.clear();
  for (pugi::xml_node node = tree_.last_child(); !node.empty(); node = node.last_child())
    way_to_marker_.push_back(node);
  return !way_to_marker_.empty() && way_to_marker_.back().name() == marker + 1;
}

}  // namespace millrace
