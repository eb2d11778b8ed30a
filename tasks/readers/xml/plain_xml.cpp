#include "tasks/readers/xml/plain_xml.h"

#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "tasks/readers/events.h"
#include "tasks/readers/xml/suspect_bytes.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kPiecesPerRead = 8;
constexpr std::size_t kLongestPiece = 4 * kMiB;  // its tree can be several times larger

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

// The first start tag at or after `from`, unless it turns out to lie in a comment or CDATA.
std::size_t find_start_tag(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('<', from); at < text.size() - 1; at = text.find('<', at + 1)) {
    if (is_letter(text[at + 1]) || text[at + 1] == '_') return at;
  }
  return std::string_view::npos;
}

// Checks the start of `text`, and may look further ahead.
class Scan {
 public:
  explicit Scan(std::string_view text) : text_(text) {}

  // Before this, we are inside a comment or CDATA. npos if its end is not in the text.
  std::size_t section_end() const { return section_end_; }

  // Looks closely only at the few bytes that can start trouble.
  bool run(std::size_t at, std::size_t end, PlainPiece& found) {
    for (; (at = find_suspect(text_.substr(0, end), at)) < end; ++at) {
      if (!allows(at, found)) return false;
    }
    return true;
  }

 private:
  bool allows(std::size_t at, PlainPiece& found) {
    const std::string_view rest = text_.substr(at);
    if (static_cast<unsigned char>(rest[0]) < 0x20) return false;
    if (rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF")) return false;
    return at < section_end_ || allows_markup(at, found);
  }

  bool allows_markup(std::size_t at, PlainPiece& found) {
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

  bool enter_section(std::size_t at, PlainPiece& found) {
    found.has_sections = true;
    const bool comment = text_.substr(at).starts_with("!--");
    if (!comment && !text_.substr(at).starts_with("![CDATA[")) return false;
    const std::size_t close = text_.find(comment ? "--" : "]]>", at + 3);
    const bool ends_here = close < text_.size() - 2;
    section_end_ = ends_here ? close + 3 : std::string_view::npos;
    return !ends_here || text_[close + 2] == '>';
  }

  static bool allows_reference(std::string_view rest, PlainPiece& found) {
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
  std::size_t section_end_ = 0;
};

}  // namespace

bool PlainXml::starts_plain() {
  if (uncut_.empty() && rest_ != nullptr) read_on();
  const std::string_view bytes = uncut_;
  take(uncut_, kUtf8Mark);
  take_blanks(uncut_);
  if (!take_usual_declaration(uncut_)) return false;
  take_blanks(uncut_);
  opening_ = bytes.substr(0, bytes.size() - uncut_.size());
  return uncut_.starts_with('<') && cut_pieces();
}

const PlainPiece* PlainXml::next() {
  while (given_ == pieces_.size()) {
    if (rest_ == nullptr) return nullptr;
    if (!read_on() || !cut_pieces()) throw ReadCarefully();
  }
  return &pieces_[given_++];
}

// At least doubles what is uncut, since all of that is scanned again.
bool PlainXml::read_on() {
  if (uncut_.size() > kLongestPiece) return false;
  const std::size_t kept = uncut_.size();
  const std::size_t wanted = std::max(kept, kPiecesPerRead * piece_bytes_);
  if (window_.size() < kept + wanted) {
    window_ = std::string(uncut_).append(2 * wanted, '\0');
  } else {
    std::memmove(window_.data(), uncut_.data(), kept);
  }
  const std::size_t got = rest_->fill(std::span(window_).subspan(kept, wanted));
  if (got < wanted) rest_ = nullptr;
  uncut_ = {window_.data(), kept + got};
  return true;
}

// Leaves uncut what may go on in the bytes to come.
bool PlainXml::cut_pieces() {
  pieces_.clear();
  given_ = 0;
  if (rest_ == nullptr) uncut_ = trim(uncut_);
  while (!uncut_.empty()) {
    PlainPiece piece;
    Scan scan(uncut_);
    std::size_t end = 0;
    for (std::size_t least = piece_bytes_; end < least; least = scan.section_end()) {
      if (end == uncut_.size()) return false;
      const std::size_t start_tag = find_start_tag(uncut_, least);
      if (start_tag == std::string_view::npos && rest_ != nullptr) return true;
      const std::size_t from = std::exchange(end, std::min(start_tag, uncut_.size()));
      if (!scan.run(from, end, piece)) return false;
    }
    piece.text = uncut_.substr(0, end);
    if (!is_utf8(piece.text)) return false;
    pieces_.push_back(piece);
    uncut_.remove_prefix(end);
  }
  return true;
}

}  // namespace millrace
