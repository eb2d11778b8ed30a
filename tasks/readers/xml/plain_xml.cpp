#include "tasks/readers/xml/plain_xml.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "tasks/readers/xml/plain_markup.h"
#include "tasks/readers/xml/suspect_bytes.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kLongestPiece = 4 * kMiB;  // its tree can be several times larger

std::string_view after_blanks(std::string_view text) {
  return {std::ranges::find_if_not(text, is_space), text.end()};
}

// The first start tag at or after `from`, unless it turns out to lie in a section.
std::size_t find_start_tag(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('<', from); at < text.size() - 1; at = text.find('<', at + 1)) {
    const char first = text[at + 1];
    if (is_letter(first) || first == '_' || !is_ascii(first)) return at;
  }
  return std::string_view::npos;
}

// Checks the start of `text`, and may look further ahead.
class Scan {
 public:
  explicit Scan(std::string_view text) : text_(text) {}

  // Before this, we are inside a section. npos if its end is not in the text.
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
    const std::string_view rest = text_.substr(at);
    if (rest[0] == '&') {
      const auto code = plain_reference(rest.substr(1));
      found.has_blank_reference |= code <= std::uint32_t{' '};
      return code.has_value();
    }
    if (rest[0] != '?' && rest[0] != '!') return !rest.starts_with("]]>");
    if (at == 0 || text_[at - 1] != '<') return true;
    found.has_sections = true;
    return allows_section(at);
  }

  // A section whose end is still to come is checked when the scan meets it again.
  bool allows_section(std::size_t at) {
    std::optional<std::string_view> content;
    const auto enter = [&](std::string_view start, std::string_view end) {
      if (!text_.substr(at).starts_with(start)) return false;
      const std::size_t close = text_.find(end, at + start.size());
      section_end_ = close;
      if (close == std::string_view::npos) return true;
      section_end_ += end.size();
      content = text_.substr(0, close).substr(at + start.size());
      return true;
    };
    if (enter("!--", "-->"))
      return !content ||
             (content->find("--") == std::string_view::npos && !content->ends_with('-'));
    if (enter("?", "?>")) return !content || is_plain_instruction(*content);
    if (enter("!DOCTYPE", ">")) return !content || is_plain_doctype(*content);
    return enter("![CDATA[", "]]>");
  }

  std::string_view text_;
  std::size_t section_end_ = 0;
};

}  // namespace

bool PlainXml::starts_plain() {
  if (uncut_.empty() && rest_ != nullptr) read_on();
  const std::string_view bytes = uncut_;
  const bool says_utf8 = uncut_.starts_with(kUtf8Mark);
  uncut_ = after_blanks(uncut_.substr(says_utf8 ? kUtf8Mark.size() : 0));
  const auto encoding = take_plain_declaration(uncut_);
  uncut_ = after_blanks(uncut_);
  if (!encoding || !uncut_.starts_with('<')) return false;
  opening_ = bytes.substr(0, bytes.size() - uncut_.size());
  if (encoding->empty()) return cut_pieces();
  if (says_utf8) return false;
  // The bytes in hand may lie in the window, which is about to take the decoded ones.
  undecoded_head_ = std::exchange(uncut_, {});
  undecoded_.emplace(undecoded_head_, rest_);
  rest_ = &decoded_.emplace(*undecoded_, std::string(*encoding));
  return true;
}

std::span<const PlainPiece> PlainXml::next() {
  if (std::exchange(were_given_, true)) pieces_.clear();
  while (pieces_.empty() && rest_ != nullptr) {
    if (!read_on() || !cut_pieces()) throw NotPlain();
  }
  return pieces_;
}

MemoryStream PlainXml::unread(const PlainPiece* from) {
  if (from == nullptr && !pieces_.empty()) from = pieces_.data();
  const char* start = from != nullptr ? from->text.data() : uncut_.data();
  return MemoryStream({start, uncut_.data() + uncut_.size()}, rest_);
}

std::size_t PlainXml::find_cut(std::size_t from) const {
  if (!preferred_start_.empty()) {
    const std::size_t found = uncut_.substr(0, from + piece_bytes_).find(preferred_start_, from);
    if (found != std::string_view::npos) return found;
  }
  return find_start_tag(uncut_, from);
}

// At least doubles what is uncut, since all of that is scanned again.
bool PlainXml::read_on() {
  if (uncut_.size() > kLongestPiece) return false;
  const std::size_t kept = uncut_.size();
  const std::size_t wanted = std::max(kept, pieces_per_read_ * piece_bytes_);
  if (window_.size() < kept + wanted) {
    window_ = std::string(uncut_).append(2 * wanted, '\0');
  } else if (kept > 0) {
    std::memmove(window_.data(), uncut_.data(), kept);
  }
  const std::size_t got = rest_->fill(std::span(window_).subspan(kept, wanted));
  if (got < wanted) rest_ = nullptr;
  uncut_ = {window_.data(), kept + got};
  return true;
}

// Leaves uncut what may go on in the bytes to come.
bool PlainXml::cut_pieces() {
  if (rest_ == nullptr) uncut_ = trim(uncut_);
  while (!uncut_.empty()) {
    PlainPiece piece;
    Scan scan(uncut_);
    std::size_t end = 0;
    for (std::size_t least = piece_bytes_; end < least; least = scan.section_end()) {
      if (end == uncut_.size()) return false;
      const std::size_t start_tag = find_cut(least);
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
