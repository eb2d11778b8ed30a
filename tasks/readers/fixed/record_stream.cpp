#include "tasks/readers/fixed/record_stream.h"

#include <fmt/core.h>

#include <cstring>

#include "tasks/readers/fixed/fixed_field.h"

namespace millrace {
namespace {

constexpr std::size_t kRecordBlock = std::size_t{64} * 1024;
constexpr std::size_t kMostLineBytes = 4 * kMostRecordPositions + 2;
constexpr char kCtrlZ = '\x1A';

}  // namespace

RecordStream::RecordStream(ByteStream& bytes, const RecordFormat& format, const CodePage& page,
                           bool counts_characters, std::vector<char>& buffer)
    : bytes_(bytes),
      format_(format),
      page_(page),
      counts_characters_(counts_characters),
      buffer_(buffer),
      stray_ends_(std::string(page.line_feeds()) + '\r' + kCtrlZ) {
  const std::string_view sample = peek(kRecordBlock + 4 * format.length);
  const std::size_t feed = sample.find_first_of(page.line_feeds());
  const bool has_return = sample.find('\r') < sample.size() - 1 && feed == std::string_view::npos;
  line_end_ = feed != std::string_view::npos ? sample[feed] : page.line_feeds()[0];
  if (has_return) line_end_ = '\r';
  const bool shows_lines = format.has_raw_bytes ? has_line_end_after_each(sample)
                                                : feed != std::string_view::npos || has_return ||
                                                      sample.size() <= format.length + 1;
  framing_ =
      format.framing.value_or(shows_lines || format.length == 0 ? Framing::lines : Framing::fixed);
}

RecordStream::RecordStream(ByteStream& piece, const RecordStream& whole, std::vector<char>& buffer)
    : bytes_(piece),
      format_(whole.format_),
      page_(whole.page_),
      counts_characters_(whole.counts_characters_),
      buffer_(buffer),
      framing_(whole.framing_),
      line_end_(whole.line_end_),
      stray_ends_(whole.stray_ends_) {}

std::optional<std::size_t> RecordStream::piece_unit() const {
  if (framing_ == Framing::fixed && !counts_characters_) return format_.length;
  if (framing_ == Framing::lines && !format_.has_raw_bytes && line_end_ == '\n') return 0;
  return std::nullopt;
}

void RecordStream::go_on_at(std::int64_t number) {
  begin_ = end_ = 0;
  has_ended_ = false;
  number_ = number - 1;
}

// All that is at hand, which is at least so many bytes unless the document ends.
std::string_view RecordStream::peek(std::size_t least) {
  if (end_ - begin_ < least && !has_ended_) {
    if (buffer_.size() < least + kRecordBlock) buffer_.resize(2 * least + kRecordBlock);
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    const std::size_t wanted = least + kRecordBlock - end_;
    const std::size_t got = bytes_.fill({buffer_.data() + end_, wanted});
    end_ += got;
    has_ended_ = got < wanted;
  }
  return unparsed();
}

// The size of the line end that `bytes` start with, or 0.
std::size_t RecordStream::line_end_at(std::string_view bytes) const {
  const std::size_t feed = bytes.starts_with('\r') ? 1 : 0;
  return feed < bytes.size() && page_.line_feeds().find(bytes[feed]) != std::string_view::npos
             ? feed + 1
             : 0;
}

bool RecordStream::has_line_end_after_each(std::string_view sample) const {
  if (sample.size() <= format_.length) return false;
  const std::size_t whole = sample.size();
  while (sample.size() > format_.length + (has_ended_ ? 0 : 1)) {
    const std::size_t size = line_end_at(sample.substr(format_.length));
    if (size == 0) return false;
    sample.remove_prefix(format_.length + size);
  }
  // A number's first byte may happen to be a line end, but then the sizes do not come out even.
  return !has_ended_ || is_end_of_file(sample) || whole % format_.length != 0;
}

bool RecordStream::is_end_of_file(std::string_view rest) const {
  return has_ended_ && rest.find_first_not_of(stray_ends_) == std::string_view::npos;
}

bool RecordStream::next(RawRecord& record) {
  record = {.number = ++number_};
  if (framing_ == Framing::lines && !format_.has_raw_bytes) return next_line(record);
  return framing_ <= Framing::fixed ? next_fixed(record) : next_described(record);
}

bool RecordStream::next_line(RawRecord& record) {
  std::string_view rest = unparsed();
  std::size_t size = rest.find(line_end_);
  while (size == std::string_view::npos && !has_ended_) {
    if (rest.size() > kMostLineBytes) {
      throw OverLimit("the line is longer than the limit of 1,048,576 positions",
                      "If the records have no line ends, give their `record_length`.", {number_});
    }
    const std::size_t searched = rest.size();
    rest = peek(2 * searched + 1);
    size = rest.find(line_end_, searched);
  }
  if (rest.empty()) return false;
  record.may_be_cut = size == std::string_view::npos;
  record.bytes = rest.substr(0, size);
  begin_ += record.may_be_cut ? rest.size() : size + 1;
  while (record.bytes.ends_with('\r') ||
         (record.bytes.ends_with(kCtrlZ) && (record.may_be_cut || record.bytes.size() == 1)))
    record.bytes.remove_suffix(1);
  return true;
}

// In bytes. It is more than there are if the document ends too early.
std::size_t RecordStream::fixed_size() {
  if (!counts_characters_) return format_.length;
  const std::string_view rest = peek(4 * format_.length);
  std::size_t size = 0;
  for (std::size_t count = 0; count < format_.length; ++count) {
    ++size;
    while (size < rest.size() && is_continuation_byte(rest[size])) ++size;
  }
  return size;
}

bool RecordStream::next_fixed(RawRecord& record) {
  const std::size_t size = fixed_size();
  const std::string_view rest = peek(size + 4);
  if (rest.size() < size || !format_.has_raw_bytes) {
    if (is_end_of_file(rest)) return false;
    if (rest.size() < size) refuse_cut_record(rest.size(), size);
  }
  record.bytes = rest.substr(0, size);
  begin_ += size;
  if (framing_ == Framing::lines) {
    const std::size_t line_end = line_end_at(rest.substr(size));
    begin_ += line_end;
    if (line_end > 0 || is_end_of_file(rest.substr(size))) return true;
    throw BadData(fmt::format("no line end follows the record's {} bytes", size),
                  "With packed or binary numbers, every line must have the full `record_length`.",
                  {number_});
  }
  const auto has = [&](char byte) { return record.bytes.find(byte) != std::string_view::npos; };
  if (format_.has_raw_bytes || std::ranges::none_of(stray_ends_, has)) return true;
  throw BadData(fmt::format("record {} has a line end inside it", number_),
                "If the records are lines, set `records: lines`. If not, check `record_length`.",
                {number_});
}

bool RecordStream::next_described(RawRecord& record) {
  constexpr std::size_t kWord = 4;
  std::string_view rest = peek(kWord);
  if (rest.empty()) return false;
  if (rest.size() < kWord) refuse_cut_record(rest.size(), kWord);
  const std::size_t size = static_cast<unsigned char>(rest[0]) * std::size_t{256} +
                           static_cast<unsigned char>(rest[1]) +
                           (framing_ == Framing::gnucobol ? kWord : 0);
  if (rest[2] != 0 || rest[3] != 0 || size < kWord) {
    throw BadData(fmt::format("record {} does not start with its length", number_),
                  "Check `records`, and have the file transferred with its record descriptor "
                  "words, neither blocked nor spanned.",
                  {number_});
  }
  rest = peek(size);
  if (rest.size() < size) refuse_cut_record(rest.size(), size);
  record.bytes = rest.substr(kWord, size - kWord);
  begin_ += size;
  return true;
}

void RecordStream::refuse_cut_record(std::size_t has, std::size_t needs) const {
  throw BadData(Fault{
      .cause =
          fmt::format("the file ends after {} of the {} bytes of record {}", has, needs, number_),
      .remedy = "It may be cut off. If not, check `record_length`, `records` and `positions`.",
      .at = {number_},
      .ends_early = true});
}

}  // namespace millrace
