#include "tasks/readers/xml/quick_xml_parser.h"

#include <algorithm>
#include <new>
#include <pugixml.hpp>
#include <vector>

#include "tasks/core/limits.h"
#include "tasks/core/text.h"
#include "tasks/readers/xml/plain_xml.h"

namespace millrace {
namespace {

constexpr std::size_t kMostAttributes = 256;  // looking for repeats takes their number squared

void require(bool condition) {
  if (!condition) throw ReadCarefully();
}

// pugixml has checked the ASCII characters of a name, but not the others, nor the colons.
[[gnu::always_inline]] inline void split_name(const char* text, Name& name) {
  const char* end = text;
  const char* colon = nullptr;
  for (;; ++end) {
    const auto c = static_cast<signed char>(*end);
    if (c > ':') continue;
    if (c == 0) break;
    require(c > 0 && (c != ':' || colon == nullptr));
    if (c == ':') colon = end;
  }
  require(colon == nullptr || (colon != text && (is_letter(colon[1]) || colon[1] == '_')));
  name.local = {colon == nullptr ? text : colon + 1, end};
  name.prefix = {text, colon == nullptr ? text : colon};
}

// Sums in single bytes, which the compiler can do sixteen at a time.
std::int64_t count_line_breaks(std::string_view text) {
  std::int64_t count = 0;
  for (; !text.empty(); text.remove_prefix(std::min<std::size_t>(text.size(), 240))) {
    unsigned char in_block = 0;
    for (const char c : text.substr(0, 240)) in_block += c == '\n' ? 1 : 0;
    count += in_block;
  }
  return count;
}

// Reports a DOM as events, resolving namespaces on the way.
class Walk final : public Locator {
 public:
  // `original` is a copy of `bytes` from before pugixml overwrote them, if lines are needed.
  Walk(DocumentEvents& events, const char* bytes, std::string_view original)
      : events_(events), counted_(bytes), uncounted_(original) {}

  Position position() const override {
    const std::string_view passed =
        uncounted_.substr(0, static_cast<std::size_t>(tag_.name.local.data() - counted_));
    line_ += count_line_breaks(passed);
    counted_ += passed.size();
    uncounted_.remove_prefix(passed.size());
    return {line_};
  }

  void element(pugi::xml_node node, std::string_view default_space, std::size_t depth) {
    require(depth <= kMaxNesting);
    const std::size_t outer_bindings = bindings_.size();
    split_name(node.name(), tag_.name);
    tag_.attributes = {};
    tag_.declarations = {};
    tag_.nil = false;
    if (const pugi::xml_attribute first = node.first_attribute(); !first.empty()) {
      read_attributes(first, default_space);
    }
    tag_.name.space = tag_.name.prefix.empty() ? default_space : resolve(tag_.name.prefix);

    const std::string_view leading = node.value();
    const pugi::xml_node first_child = node.first_child();
    if (first_child.empty()) {
      events_.leaf(tag_, leading);
    } else {
      events_.start(tag_);
      if (!leading.empty()) events_.text(leading);
      children(first_child, default_space, depth + 1);
      events_.end();
    }
    bindings_.resize(outer_bindings);
  }

 private:
  void children(pugi::xml_node child, std::string_view default_space, std::size_t depth) {
    for (auto type = child.type(); type != pugi::node_null; type = child.type()) {
      if (type == pugi::node_element) {
        element(child, default_space, depth);
      } else if (type == pugi::node_comment) {
        events_.markup("<!--", child.value(), "-->");
      } else {
        events_.text(child.value());
      }
      child = child.next_sibling();
    }
  }

  void read_attributes(pugi::xml_attribute attribute, std::string_view& default_space) {
    attributes_.clear();
    const std::size_t outer_bindings = bindings_.size();
    for (; !attribute.empty(); attribute = attribute.next_attribute()) {
      Attribute& found = attributes_.emplace_back();
      split_name(attribute.name(), found.name);
      found.value = attribute.value();
      require(found.value.find('<') == std::string_view::npos);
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
    require(attributes_.size() <= kMostAttributes);
    for (auto it = attributes_.begin(); it != attributes_.end(); ++it) {
      if (!it->name.prefix.empty()) it->name.space = resolve(it->name.prefix);
      require(std::none_of(attributes_.begin(), it, [&](const Attribute& earlier) {
        return earlier.name.local == it->name.local && earlier.name.space == it->name.space;
      }));
      tag_.nil |= it->says_nil();
    }
    tag_.attributes = attributes_;
    tag_.declarations = std::span(bindings_).subspan(outer_bindings);
  }

  void bind(const NamespaceDeclaration& declaration, std::size_t outer_bindings) {
    const auto own = std::span(bindings_).subspan(outer_bindings);
    require(own.size() < kMostAttributes && declaration.uri != kXmlNamespace &&
            declaration.uri != "http://www.w3.org/2000/xmlns/" &&
            std::ranges::find(own, declaration.prefix, &NamespaceDeclaration::prefix) == own.end());
    bindings_.push_back(declaration);
  }

  std::string_view resolve(std::string_view prefix) const {
    for (std::size_t i = bindings_.size(); i-- > 0;) {
      if (bindings_[i].prefix == prefix) return bindings_[i].uri;
    }
    require(prefix == "xml");
    return kXmlNamespace;
  }

  DocumentEvents& events_;
  StartTag tag_;  // filled in place: building one per element shows in the profile
  std::vector<Attribute> attributes_;
  std::vector<NamespaceDeclaration> bindings_;
  mutable const char* counted_;
  mutable std::string_view uncounted_;
  mutable std::int64_t line_ = 1;
};

pugi::xml_node only_root(const pugi::xml_document& document, const PlainXml& plain) {
  pugi::xml_node root;
  for (const pugi::xml_node node : document.children()) {
    if (node.type() == pugi::node_element) {
      require(root.empty());
      root = node;
    } else if (node.type() != pugi::node_comment) {
      require(node.type() == pugi::node_pcdata && is_blank(node.value()) &&
              !plain.has_blank_reference);
    }
  }
  require(!root.empty());
  return root;
}

}  // namespace

bool parse_xml_quickly(std::span<char> bytes, DocumentEvents& events) {
  const auto plain = scan_plain_xml({bytes.data(), bytes.size()});
  if (!plain) return false;

  // Indentation makes up half of a typical document's nodes.
  const bool all_whitespace = plain->has_sections || events.needs_all_whitespace();
  const unsigned options = pugi::parse_default | pugi::parse_comments | pugi::parse_fragment |
                           pugi::parse_embed_pcdata |
                           (all_whitespace ? pugi::parse_ws_pcdata : pugi::parse_ws_pcdata_single);
  thread_local std::string original;
  original.assign(bytes.data(), events.needs_lines() ? bytes.size() : 0);
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer_inplace(
      &bytes[plain->begin], plain->end - plain->begin, options, pugi::encoding_utf8);
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  require(result.status == pugi::status_ok);
  const pugi::xml_node root = only_root(document, *plain);
  try {
    Walk walk(events, bytes.data(), original);
    events.begin_document(
        {.all_whitespace = all_whitespace, .line_finder = original.empty() ? nullptr : &walk});
    walk.element(root, {}, 1);
    events.end_document();
  } catch (const BadData&) {
    throw ReadCarefully();
  }
  return true;
}

}  // namespace millrace
