#pragma once

#include <forward_list>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "tasks/readers/events.h"
#include "tasks/readers/xml/piece_tree.h"

namespace millrace {

// Reports the trees of a document's pieces as the events of one document.
class PieceWalk final : public Locator {
 public:
  // Where the piece in hand starts, so that libxml2 can take over there.
  struct Place {
    std::string open_tags;  // as PieceTree takes them
    std::string full_tags;  // the same, with their namespace declarations
    std::size_t depth = 0;
    std::int64_t line = 0;   // only if the events need lines
    std::size_t starts = 0;  // how many of the piece's own elements have been reported
  };

  // `opening` is what comes before the first piece.
  PieceWalk(DocumentEvents& events, std::string_view opening);

  bool needs_all_whitespace() const { return all_whitespace_; }
  const Place& place() const { return place_; }
  // `tree` must have been parsed with the place's open tags. Throws NotPlain just before the event
  // of a start tag, or outside the root.
  void report(const PlainPiece& piece, const PieceTree& tree);
  // Throws ReadCarefully unless the root has ended.
  void finish();
  // Once libxml2 has taken over: the line of the start tag that is about to be reported.
  void set_line(std::int64_t line) {
    tree_ = nullptr;
    line_ = line;
  }

 private:
  // An element that outlasts its piece, and so owns the words of its start tag.
  struct OpenElement {
    std::forward_list<std::string> words;
    std::string_view name;
    std::string_view default_space;
    std::size_t outer_bindings = 0;
  };

  Position position() const override;
  void count_lines_to(std::size_t offset) const;

  void note_place();
  void report_siblings(pugi::xml_node node, pugi::xml_node until, const PlainPiece& piece);
  void report_children(pugi::xml_node child, pugi::xml_node until, std::string_view default_space,
                       std::size_t depth);
  void report_element(pugi::xml_node node, const char* name, std::string_view default_space,
                      std::size_t depth);
  void report_instruction(pugi::xml_node node);
  void open(pugi::xml_node node);
  void close();

  // `keep` gives a word that lasts as long as the element.
  template <typename Keep>
  [[gnu::always_inline]] inline void read_tag(pugi::xml_node node, const char* name,
                                              std::string_view& default_space, Keep keep);
  template <typename Keep>
  void read_attributes(pugi::xml_attribute attribute, std::string_view& default_space, Keep keep);
  void require_escaped(pugi::xml_attribute attribute) const;
  void resolve_attributes();
  void bind(const NamespaceDeclaration& declaration, std::size_t outer_bindings);
  std::string_view resolve(std::string_view prefix) const;

  DocumentEvents& events_;
  bool all_whitespace_;
  bool needs_lines_;
  bool has_doctype_ = false;
  bool has_root_ = false;
  std::vector<OpenElement> open_;
  std::vector<NamespaceDeclaration> bindings_;

  // Of the piece in hand:
  Place place_;
  const PieceTree* tree_ = nullptr;
  std::string_view text_;
  bool has_sections_ = false;
  mutable std::size_t counted_ = 0;
  mutable std::int64_t line_;

  // Of the element in hand. Building them anew for each shows in the profile.
  const char* name_in_source_ = nullptr;
  StartTag tag_;
  std::vector<Attribute> attributes_;
};

}  // namespace millrace
