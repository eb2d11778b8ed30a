#include "tasks/readers/input/decoding_stream.h"

#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>

#include "tasks/readers/events.h"
#include "tasks/readers/forbidden_characters.h"
#include "tasks/system/text.h"

namespace millrace {

DecodingStream::DecodingStream(ByteStream& source, std::string encoding)
    : source_(source), encoding_(std::move(encoding)), converter_(nullptr, iconv_close) {
  iconv_t opened = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw Error(fmt::format("the encoding {} is not known; `iconv --list` shows those that are",
                            in_quotes(encoding_)));
  }
  converter_.reset(opened);
}

std::size_t DecodingStream::read(std::span<char> buffer) {
  while (handed_over_ == decoded_.size()) {
    if (!decode_more()) return 0;
  }
  const std::size_t size = decoded_.copy(buffer.data(), buffer.size(), handed_over_);
  handed_over_ += size;
  return size;
}

bool DecodingStream::decode_more() {
  constexpr std::size_t kBlock = 1U << 14U;
  const std::size_t kept = undecoded_.size();
  undecoded_.resize(kept + kBlock);
  undecoded_.resize(kept + source_.read({&undecoded_[kept], kBlock}));

  // One byte may stand for several characters, and may release some that were held back.
  constexpr std::size_t kSpareRoom = 64;
  decoded_.resize(undecoded_.size() * 4 + kSpareRoom);
  handed_over_ = 0;
  char* in = undecoded_.data();
  char* out = decoded_.data();
  std::size_t in_left = undecoded_.size();
  std::size_t out_left = decoded_.size();
  if (undecoded_.empty()) {
    // Some encodings hold a letter back in case an accent follows. This call releases it.
    iconv(converter_.get(), nullptr, nullptr, &out, &out_left);
    decoded_.resize(decoded_.size() - out_left);
    return !decoded_.empty();
  }
  errno = 0;
  iconv(converter_.get(), &in, &in_left, &out, &out_left);
  const bool invalid = errno == EILSEQ;
  const std::size_t used = undecoded_.size() - in_left;
  decoded_.resize(decoded_.size() - out_left);
  if (used == 0 && (invalid || undecoded_.size() == kept)) {
    // UTF-16 has no other bytes that are invalid.
    if (invalid && lower(encoding_).starts_with("utf-16"))
      throw Malformed(half_of_pair(fmt::format("the UTF-16 at byte {}", consumed_ + 1)));
    throw Malformed(Fault{.cause = fmt::format("byte {} is not valid {}", consumed_ + 1, encoding_),
                          .remedy = "Set `encoding:` to the one that the sender really uses.",
                          .ends_early = !invalid});
  }
  consumed_ += used;
  undecoded_.erase(0, used);
  return true;
}

TextStream::TextStream(ByteStream& bytes, const std::optional<std::string>& encoding)
    : opening_(room_.data(), bytes.fill(room_)), bytes_(opening_, &bytes) {
  const bool utf16 = opening_.starts_with("\xFF\xFE") || opening_.starts_with("\xFE\xFF");
  if (opening_ != kUtf8Mark && (encoding || utf16))
    decoded_.emplace(bytes_, encoding.value_or("UTF-16"));
}

}  // namespace millrace
