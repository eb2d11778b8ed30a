#include "tasks/readers/xml/piece_walk.h"

#include <libxml/tree.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "tasks/readers/line_feeds.h"
#include "tasks/readers/mapping/xml_writer.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kMostAttributes = 256;  // looking for repeats takes their number squared
// An element that stays open holds its start tag in memory, and its name goes before every piece.
constexpr std::size_t kMostKeptBytes = std::size_t{64} * 1024;
constexpr std::size_t kLongestOpenName = 256;

void require(bool condition) {
  if (!condition) throw NotPlain();
}

constexpr std::size_t kPadding = PieceTree::kPadding;

// The first byte that is not ASCII, or not above the colon: most names have only their NUL.
[[gnu::always_inline]] inline const char* skip_letters(const char* text) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  for (;; text += kPadding) {
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    const std::uint64_t above_colon = (word & 0x7F * kEach) + (0x7F - ':') * kEach;
    const std::uint64_t others = (word | ~above_colon) & 0x80 * kEach;
    if (others == 0) continue;
    return text + (std::endian::native == std::endian::little ? std::countr_zero(others)
                                                              : std::countl_zero(others)) /
                      8;
  }
}

// libxml2 checks by the rules of XML's fourth edition here, which allow less than it parses.
[[gnu::noinline]] void split_name_beyond_ascii(const char* text, Name& name) {
  require(xmlValidateQName(reinterpret_cast<const xmlChar*>(text), 0) == 0);
  const char* colon = std::strchr(text, ':');
  name.prefix = colon != nullptr ? std::string_view(text, colon) : std::string_view();
  name.local = colon != nullptr ? colon + 1 : text;
}

// pugixml has checked the ASCII characters of a name, but not the others, nor the colons.
[[gnu::always_inline]] inline void split_name(const char* text, Name& name) {
  const char* local = text;
  const char* end = skip_letters(text);
  name.prefix = {};
  for (; *end != 0; end = skip_letters(end + 1)) {
    if (!is_ascii(*end) || (*end == ':' && !is_ascii(end[1])))
      return split_name_beyond_ascii(text, name);
    if (*end != ':') continue;
    require(local == text && end != text && (is_letter(end[1]) || end[1] == '_'));
    name.prefix = {text, end};
    local = end + 1;
  }
  name.local = {local, end};
}

// A handle is one pointer, and pugixml's own comparisons are calls into the library.
template <typename Handle>
bool same(Handle a, Handle b) {
  return std::bit_cast<const void*>(a) == std::bit_cast<const void*>(b);
}

// Its constructor is one too.
template <typename Handle>
bool is_none(Handle handle) {
  return std::bit_cast<const void*>(handle) == nullptr;
}

}  // namespace

PieceWalk::PieceWalk(DocumentEvents& events, std::string_view opening)
    : events_(events),
      all_whitespace_(events.needs_all_whitespace()),
      needs_lines_(events.needs_lines()),
      line_(1 + count_line_feeds(opening)) {
  events_.begin_document(
      {.all_whitespace = all_whitespace_, .line_finder = needs_lines_ ? this : nullptr});
}

void PieceWalk::finish() {
  if (!has_root_ || !open_.empty()) throw ReadCarefully();
  events_.end_document();
}

Position PieceWalk::position() const {
  if (tree_ != nullptr) count_lines_to(tree_->offset_of(name_in_source_));
  return {line_};
}

void PieceWalk::count_lines_to(std::size_t offset) const {
  line_ += count_line_feeds(text_.substr(counted_, offset - counted_));
  counted_ = offset;
}

void PieceWalk::note_place() {
  place_ = {.depth = open_.size(), .line = line_};
  TextBuffer full_tags;
  for (std::size_t depth = 0; depth < open_.size(); ++depth) {
    const OpenElement& element = open_[depth];
    const std::size_t end =
        depth + 1 < open_.size() ? open_[depth + 1].outer_bindings : bindings_.size();
    place_.open_tags.append("<").append(element.name).append(">");
    xml_writer::start(full_tags, {.name = {element.name}},
                      std::span(bindings_).first(end).subspan(element.outer_bindings));
  }
  place_.full_tags = full_tags.view();
}

void PieceWalk::report(const PlainPiece& piece, const PieceTree& tree) {
  tree_ = &tree;
  text_ = piece.text;
  has_sections_ = piece.has_sections;
  counted_ = 0;
  const std::span<const pugi::xml_node> way_to_marker = tree.way_to_marker();
  pugi::xml_node parent = tree.top();
  for (std::size_t depth = 0; depth < open_.size(); ++depth) parent = parent.first_child();
  pugi::xml_node node = parent.first_child();

  while (!open_.empty() &&
         (open_.size() > way_to_marker.size() || parent != way_to_marker[open_.size() - 1])) {
    report_siblings(node, {}, piece);
    close();
    node = parent.next_sibling();
    parent = parent.parent();
  }
  while (open_.size() + 1 < way_to_marker.size()) {
    parent = way_to_marker[open_.size()];
    report_siblings(node, parent, piece);
    open(parent);
    node = parent.first_child();
  }
  report_siblings(node, way_to_marker.back(), piece);
  if (needs_lines_) count_lines_to(text_.size());
  note_place();
}

void PieceWalk::report_siblings(pugi::xml_node node, pugi::xml_node until,
                                const PlainPiece& piece) {
  if (!open_.empty())
    return report_children(node, until, open_.back().default_space, open_.size() + 1);
  for (; node != until; node = node.next_sibling()) {
    if (node.type() == pugi::node_element) {
      require(!std::exchange(has_root_, true));
      report_element(node, node.name(), {}, 1);
    } else if (node.type() == pugi::node_doctype) {
      require(!has_root_ && !std::exchange(has_doctype_, true));
    } else if (node.type() != pugi::node_comment && node.type() != pugi::node_pi) {
      require(node.type() == pugi::node_pcdata && is_blank(node.value()) &&
              !piece.has_blank_reference);
    }
  }
}

void PieceWalk::report_children(pugi::xml_node child, pugi::xml_node until,
                                std::string_view default_space, std::size_t depth) {
  for (; !same(child, until); child = child.next_sibling()) {
    const char* name = child.name();
    if (has_sections_ && child.type() == pugi::node_pi) {
      report_instruction(child);
    } else if (*name != 0) {
      report_element(child, name, default_space, depth);
    } else if (child.type() == pugi::node_comment) {
      events_.markup("<!--", child.value(), "-->");
    } else {
      events_.text(child.value());
    }
  }
}

[[gnu::always_inline]] inline void PieceWalk::report_element(pugi::xml_node node, const char* name,
                                                             std::string_view default_space,
                                                             std::size_t depth) {
  require(depth <= kMaxNesting);
  name_in_source_ = name;
  read_tag(node, name, default_space, [](const char* word) { return word; });
  const std::size_t own_bindings = tag_.declarations.size();
  const char* leading = node.value();
  const pugi::xml_node first_child = node.first_child();
  if (is_none(first_child)) {
    events_.leaf(tag_, leading);
  } else {
    events_.start(tag_);
    if (*leading != 0) events_.text(leading);
    report_children(first_child, std::bit_cast<pugi::xml_node>(nullptr), default_space, depth + 1);
    events_.end();
  }
  if (own_bindings > 0) bindings_.resize(bindings_.size() - own_bindings);
}

[[gnu::noinline]] void PieceWalk::report_instruction(pugi::xml_node node) {
  events_.markup(std::string("<?") + node.name() + " ", node.value(), "?>");
}

void PieceWalk::open(pugi::xml_node node) {
  require(open_.empty() ? !std::exchange(has_root_, true) : open_.size() < kMaxNesting);
  OpenElement opened{.default_space = open_.empty() ? "" : open_.back().default_space,
                     .outer_bindings = bindings_.size()};
  std::size_t kept_bytes = 0;
  const auto keep = [&](const char* word) {
    kept_bytes += std::strlen(word);
    require(kept_bytes <= kMostKeptBytes);
    return opened.words.emplace_front(word).append(kPadding, '\0').c_str();
  };
  name_in_source_ = node.name();
  opened.name = keep(name_in_source_);
  require(opened.name.size() <= kLongestOpenName);
  read_tag(node, opened.name.data(), opened.default_space, keep);
  open_.push_back(std::move(opened));
  events_.start(tag_);
  if (const std::string_view leading = node.value(); !leading.empty()) events_.text(leading);
}

void PieceWalk::close() {
  events_.end();
  bindings_.resize(open_.back().outer_bindings);
  open_.pop_back();
}

template <typename Keep>
inline void PieceWalk::read_tag(pugi::xml_node node, const char* name,
                                std::string_view& default_space, Keep keep) {
  split_name(name, tag_.name);
  tag_.attributes = {};
  tag_.declarations = {};
  tag_.nil = false;
  if (const pugi::xml_attribute first = node.first_attribute(); !is_none(first))
    read_attributes(first, default_space, keep);
  tag_.name.space = tag_.name.prefix.empty() ? default_space : resolve(tag_.name.prefix);
  ++place_.starts;
}

template <typename Keep>
void PieceWalk::read_attributes(pugi::xml_attribute attribute, std::string_view& default_space,
                                Keep keep) {
  attributes_.clear();
  const std::size_t outer_bindings = bindings_.size();
  for (; !is_none(attribute); attribute = attribute.next_attribute()) {
    Attribute& found = attributes_.emplace_back();
    split_name(keep(attribute.name()), found.name);
    const char* value = keep(attribute.value());
    found.value = {value, strchrnul(value, '<')};
    if (value[found.value.size()] != 0) {
      require_escaped(attribute);
      found.value = value;
    }
    if (found.name.prefix == "xmlns") {
      require(!found.value.empty() && found.name.local != "xml" && found.name.local != "xmlns");
      bind({found.name.local, found.value}, outer_bindings);
      attributes_.pop_back();
    } else if (found.name.prefix.empty() && found.name.local == "xmlns") {
      bind({"", found.value}, outer_bindings);
      default_space = found.value;
      attributes_.pop_back();
    }
  }
  tag_.attributes = attributes_;
  tag_.declarations = std::span(bindings_).subspan(outer_bindings);
  if (attributes_.size() > 1 || (!attributes_.empty() && !attributes_[0].name.prefix.empty()))
    resolve_attributes();
}

// pugixml also takes a `<` that is written as it is, so the value's own spelling must be looked at.
// Unescaping moves a value's end, but not its start.
void PieceWalk::require_escaped(pugi::xml_attribute attribute) const {
  const auto start = tree_->offset_of(attribute.value());
  require(text_.find(text_[start - 1], start) < text_.find('<', start));
}

// A lone attribute without a prefix needs none of this, and most are such.
[[gnu::noinline]] void PieceWalk::resolve_attributes() {
  require(attributes_.size() <= kMostAttributes);
  for (auto it = attributes_.begin(); it != attributes_.end(); ++it) {
    if (!it->name.prefix.empty()) it->name.space = resolve(it->name.prefix);
    for (auto earlier = attributes_.begin(); earlier != it; ++earlier)
      require(earlier->name.local != it->name.local || earlier->name.space != it->name.space);
    tag_.nil |= it->says_nil();
  }
}

void PieceWalk::bind(const NamespaceDeclaration& declaration, std::size_t outer_bindings) {
  const auto own = std::span(bindings_).subspan(outer_bindings);
  require(own.size() < kMostAttributes && declaration.uri != kXmlNamespace &&
          declaration.uri != "http://www.w3.org/2000/xmlns/" &&
          std::ranges::find(own, declaration.prefix, &NamespaceDeclaration::prefix) == own.end());
  bindings_.push_back(declaration);
}

std::string_view PieceWalk::resolve(std::string_view prefix) const {
  for (std::size_t i = bindings_.size(); i-- > 0;) {
    if (bindings_[i].prefix == prefix) return bindings_[i].uri;
  }
  require(prefix == "xml");
  return kXmlNamespace;
}

}  // namespace millrace
