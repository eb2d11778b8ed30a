#include "tasks/readers/json/json_window.h"

#include <algorithm>
#include <cstring>

#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kJsonBlockBytes = std::size_t{1} << 16U;
constexpr std::size_t kJsonMarginBytes = 32;

}  // namespace

JsonWindow::JsonWindow(ByteStream& bytes)
    : bytes_(bytes),
      room_(kJsonBlockBytes + kJsonMarginBytes),
      text_(room_.data(), bytes.fill(std::span(room_).first(kUtf8Mark.size()))) {
  if (text_ == kUtf8Mark) text_ = text_.substr(0, 0);
}

bool JsonWindow::next_block() {
  if (has_ended_) return false;
  const std::size_t dropped = at_ - std::min(at_, kJsonMarginBytes);
  const std::size_t kept = text_.size() - dropped;
  std::memmove(room_.data(), text_.data() + dropped, kept);
  text_ = {room_.data(), kept + bytes_.fill(std::span(room_).subspan(kept))};
  has_ended_ = text_.size() < room_.size();
  at_ -= dropped;
  // A block ends between characters, unless the bytes there are not UTF-8.
  block_end_ =
      has_ended_ ? text_.size() : std::max(cut(text_, kJsonBlockBytes).size(), kJsonBlockBytes - 3);
  next_nan_ = next_infinity_ = 0;
  return true;
}

void JsonWindow::drop_rest() {
  room_[0] = '\n';
  text_ = {room_.data(), 1};
  at_ = block_end_ = 1;
  has_ended_ = false;
}

std::string_view JsonWindow::word_here() const {
  if (at_ == 0 || std::string_view(":,[ \t\r\n").find(text_[at_ - 1]) == std::string_view::npos)
    return {};
  for (const std::string_view word : kNonFiniteWords) {
    if (ahead().starts_with(word)) return ahead().substr(0, word.size());
  }
  return {};
}

std::string_view JsonWindow::up_to_next_word() {
  if (next_nan_ <= at_) next_nan_ = text_.find("NaN", at_ + 1);
  if (next_infinity_ <= at_) {
    next_infinity_ = text_.find("Infinity", at_ + 1);
    const bool is_found = next_infinity_ != std::string_view::npos;
    if (is_found && next_infinity_ - 1 > at_ && text_[next_infinity_ - 1] == '-') --next_infinity_;
  }
  return text_.substr(at_, std::min({next_nan_, next_infinity_, block_end_}) - at_);
}

}  // namespace millrace
