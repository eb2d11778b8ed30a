#include "tasks/readers/xml/plain_xml.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>

#include "tasks/core/text.h"

namespace millrace {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_blanks(std::string_view& text) {
  const std::size_t before = text.size();
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text.size() < before;
}

// Takes ` name="value"` if it is next.
std::optional<std::string_view> take_pseudo_attribute(std::string_view& text,
                                                      std::string_view name) {
  std::string_view rest = text;
  if (!take_blanks(rest) || !take(rest, name) || !take(rest, "=")) return std::nullopt;
  if (!rest.starts_with('"') && !rest.starts_with('\'')) return std::nullopt;
  const std::size_t close = rest.find(rest[0], 1);
  if (close == std::string_view::npos) return std::nullopt;
  text = rest.substr(close + 1);
  return rest.substr(1, close - 1);
}

bool take_usual_declaration(std::string_view& text) {
  if (!take(text, "<?xml")) return true;
  if (take_pseudo_attribute(text, "version") != "1.0") return false;
  const auto encoding = take_pseudo_attribute(text, "encoding");
  const auto standalone = take_pseudo_attribute(text, "standalone").value_or("no");
  take_blanks(text);
  return equal_ignoring_case(encoding.value_or("utf-8"), "utf-8") &&
         (standalone == "yes" || standalone == "no") && take(text, "?>");
}

bool is_xml_character(std::uint32_t code) {
  if (code < 0x20) return is_space(static_cast<char>(code));
  return code < 0xD800 || (code >= 0xE000 && code <= 0xFFFD) ||
         (code >= 0x10000 && code <= 0x10FFFF);
}

class Scan {
 public:
  explicit Scan(std::string_view text) : text_(text) {}

  // Looks closely only at blocks that hold one of the few bytes that can start trouble.
  bool run(PlainXml& found) {
    using Block = unsigned char __attribute__((vector_size(16)));
    std::size_t at = 0;
    for (; at + sizeof(Block) <= text_.size(); at += sizeof(Block)) {
      Block b;
      std::memcpy(&b, &text_[at], sizeof b);
      const auto flagged = ((b < 0x20) & (b != '\n') & (b != '\t') & (b != '\r')) | (b == '&') |
                           (b == '!') | (b == '?') | (b == ']') | (b == 0xEF);
      std::array<std::uint64_t, 2> halves{};
      std::memcpy(halves.data(), &flagged, sizeof flagged);
      if ((halves[0] | halves[1]) != 0 && !inspect(at, at + sizeof(Block), found)) return false;
    }
    return inspect(at, text_.size(), found);
  }

 private:
  bool inspect(std::size_t from, std::size_t to, PlainXml& found) {
    for (std::size_t at = from; at < to; ++at) {
      const char c = text_[at];
      if (c > '?' && c != ']' && is_ascii(c)) continue;
      const std::string_view rest = text_.substr(at);
      if (static_cast<unsigned char>(c) < 0x20 && !is_space(c)) return false;
      if (c == '\xEF' && (rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF"))) {
        return false;
      }
      if (at >= section_end_ && !allows_markup(at, found)) return false;
    }
    return true;
  }

  bool allows_markup(std::size_t at, PlainXml& found) {
    switch (text_[at]) {
      case '&':
        return allows_reference(text_.substr(at + 1), found);
      case ']':
        return !text_.substr(at).starts_with("]]>");
      case '?':
        return at == 0 || text_[at - 1] != '<';
      case '!':
        return at == 0 || text_[at - 1] != '<' || enter_section(at, found);
      default:
        return true;
    }
  }

  bool enter_section(std::size_t at, PlainXml& found) {
    found.has_sections = true;
    const bool comment = text_.substr(at).starts_with("!--");
    if (!comment && !text_.substr(at).starts_with("![CDATA[")) return false;
    const std::size_t close = text_.find(comment ? "--" : "]]>", at + 3);
    if (close == std::string_view::npos) return false;
    section_end_ = close + 3;
    return text_.substr(close + 2).starts_with('>');
  }

  static bool allows_reference(std::string_view rest, PlainXml& found) {
    if (!take(rest, "#")) {
      return take(rest, "amp;") || take(rest, "lt;") || take(rest, "gt;") || take(rest, "quot;") ||
             take(rest, "apos;");
    }
    const int base = take(rest, "x") ? 16 : 10;
    rest = rest.substr(0, 9);
    std::uint32_t code = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), code, base);
    found.has_blank_reference |= code <= ' ';
    return error == std::errc() && end != rest.end() && *end == ';' && is_xml_character(code);
  }

  std::string_view text_;
  std::size_t section_end_ = 0;  // before this, we are inside a comment or CDATA
};

}  // namespace

std::optional<PlainXml> scan_plain_xml(std::string_view bytes) {
  std::string_view text = bytes;
  take(text, kUtf8Mark);
  if (!take_usual_declaration(text)) return std::nullopt;
  text = trim(text);
  PlainXml found;
  // pugixml overwrites the last byte, and would overlook a stray > there.
  const bool ends_with_tag = text.starts_with('<') &&
                             text.find('>', text.rfind('<')) == text.size() - 1 &&
                             !text.ends_with("<>");
  if (!ends_with_tag || !is_utf8(text) || !Scan(text).run(found)) return std::nullopt;
  found.begin = static_cast<std::size_t>(text.data() - bytes.data());
  found.end = found.begin + text.size();
  return found;
}

}  // namespace millrace
