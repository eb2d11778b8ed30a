#include "tasks/readers/csv/csv_records.h"

#include <algorithm>
#include <bit>

#include "tasks/readers/byte_block.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{128} * 1024;
constexpr std::size_t kMostCells = 20'000;
constexpr char kDosEndMark = '\x1a';

std::int64_t line_breaks(std::string_view text) {
  if (text.find('\n') == std::string_view::npos && text.find('\r') == std::string_view::npos)
    return 0;
  std::int64_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    count +=
        text[at] == '\n' || (text[at] == '\r' && !text.substr(at + 1).starts_with('\n')) ? 1 : 0;
  }
  return count;
}

}  // namespace

CsvRecords::CsvRecords(ByteStream& text, CsvSyntax syntax, std::int64_t first_line)
    : text_(text), syntax_(syntax), next_line_(first_line) {
  for (const char c : {syntax.delimiter, syntax.escape, '\n', '\r', '\0'}) {
    if (c != kNoMark) ends_value_.at(static_cast<unsigned char>(c)) = true;
  }
}

bool CsvRecords::next() {
  for (follows_gap_ = false;; follows_gap_ = true) {
    start_ = end_;
    line_ = next_line_;
    for (;; refill()) {
      if (at_end_ && start_ == buffer_.size()) return false;
      if (scan()) break;
    }
    next_line_ += inner_lines_ + 1;
    if (end_ > valid_) check_text();
    if (!escaped_.empty()) unescape();
    for (const std::string_view cell : cells_) {
      if (!is_blank(cell)) return true;
    }
  }
}

void CsvRecords::go_on_at(std::int64_t line) {
  buffer_.clear();
  start_ = end_ = valid_ = 0;
  at_end_ = false;
  next_line_ = line;
}

// Takes values a block of bytes at a time, for as long as they have no quote and no escape. Returns
// the end of the line if it gets there, and otherwise null, with the next value still to come.
inline const char* CsvRecords::scan_plain_values(const char*& value, const char* limit) {
  const ByteBlock delimiter = ByteBlock::filled_with(syntax_.delimiter);
  const ByteBlock quote = ByteBlock::filled_with(syntax_.quote);
  const ByteBlock escape = ByteBlock::filled_with(syntax_.escape);
  const char* first = value;
  for (const char* at = first;
       at + ByteBlock::kSize <= limit && cells_.size() < kMostCells - ByteBlock::kSize;
       at += ByteBlock::kSize) {
    const ByteBlock block = ByteBlock::load(at);
    const auto is = [&](char byte) { return block.equal(ByteBlock::filled_with(byte)); };
    const std::uint32_t stops =
        (is('\n') | is('\r') | is('\0') | block.equal(quote) | block.equal(escape)).bits();
    const std::uint32_t before_stop = (stops - 1) & ~stops;
    for (std::uint32_t ends = block.equal(delimiter).bits() & before_stop; ends != 0;
         ends &= ends - 1) {
      const char* end = at + std::countr_zero(ends);
      cells_.emplace_back(first, end);
      first = end + 1;
    }
    if (stops == 0) continue;
    const char* stop = at + std::countr_zero(stops);
    if (*stop != '\n' && *stop != '\r') break;
    cells_.emplace_back(first, stop);
    return stop;
  }
  value = first;
  return nullptr;
}

// Gives what follows the value, or null if that is not read yet.
inline const char* CsvRecords::scan_value(const char* at) {
  const char* const first = at;
  while (*at == ' ' && syntax_.delimiter != ' ') ++at;
  if (*at == syntax_.quote && syntax_.quote != kNoMark) return scan_quoted(at + 1);
  while (!ends_value_[static_cast<unsigned char>(*at)]) ++at;
  if (*at == syntax_.escape) return scan_escaped(first, at);
  cells_.emplace_back(first, at);
  return at;
}

bool CsvRecords::is_escaped(char next) const {
  return next != kNoMark && next != 0 &&
         (next == syntax_.quote || ends_value_[static_cast<unsigned char>(next)]);
}

// Goes on with an unquoted value at its first escape.
const char* CsvRecords::scan_escaped(const char* first, const char* at) {
  while (*at == syntax_.escape) {
    at += is_escaped(at[1]) ? 2 : 1;
    if (at[-1] == '\r' && *at == '\n') ++at;
    while (!ends_value_[static_cast<unsigned char>(*at)]) ++at;
  }
  escaped_.push_back({cells_.size(), false});
  inner_lines_ += line_breaks(cells_.emplace_back(first, at));
  return at;
}

// Returns false if the buffer ends before the record does.
bool CsvRecords::scan() {
  cells_.clear();
  escaped_.clear();
  inner_lines_ = 0;
  const char* const limit = buffer_.data() + buffer_.size();
  const char* at = buffer_.data() + start_;
  const char* const line_end = skips_space_ ? nullptr : scan_plain_values(at, limit);
  if (line_end != nullptr) at = line_end;
  for (; line_end == nullptr; ++at) {
    if (skips_space_ && *at == ' ' && !cells_.empty()) ++at;
    at = scan_value(at);
    if (at == nullptr) return false;
    if (*at != syntax_.delimiter) break;
    if (cells_.size() > kMostCells) {
      throw OverLimit("a row has more than the limit of 20,000 values",
                      "Check `delimiter`, and the file's line ends.", {line_});
    }
  }
  if (!at_end_ && limit - at < 2) return false;
  if (*at == 0 && at != limit) {
    throw Malformed("the file has a NUL byte, which no CSV text has",
                    "If it is UTF-16 without a byte order mark, set `encoding: UTF-16LE`. If it is "
                    "a spreadsheet, save it as CSV.",
                    {line_ + inner_lines_});
  }
  if (at != limit) at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
  end_ = static_cast<std::size_t>(at - buffer_.data());
  return true;
}

// `text` starts behind the opening quote, and the buffer's NUL follows it.
std::size_t CsvRecords::find_closing_quote(std::string_view text) {
  const std::array marks{syntax_.quote, syntax_.escape};
  const auto find_mark = [&](std::size_t from) {
    return syntax_.escape == kNoMark ? text.find(syntax_.quote, from)
                                     : text.find_first_of(marks.data(), from, marks.size());
  };
  const std::size_t first_mark = find_mark(0);
  std::size_t at = first_mark;
  while (at != std::string_view::npos &&
         (text[at] != syntax_.quote || text.substr(at + 1).starts_with(syntax_.quote)))
    at = find_mark(at + 2);
  if (at != first_mark) escaped_.push_back({cells_.size(), true});
  return at;
}

// `at` is just behind the opening quote. Gives what follows the value, or null if that is not read
// yet.
const char* CsvRecords::scan_quoted(const char* at) {
  const std::string_view rest(at, buffer_.data() + buffer_.size());
  const std::size_t close = find_closing_quote(rest);
  if (close == std::string_view::npos) {
    if (!at_end_) return nullptr;
    throw BrokenQuotes(Fault{.cause = "a quoted value is never closed",
                             .remedy = "Close it, or write a quote that belongs to the value "
                                       "twice. If the sender never quotes, set `quote: none`.",
                             .at = {line_ + inner_lines_},
                             .ends_early = true});
  }
  cells_.push_back(rest.substr(0, close));
  at += close + 1;
  while (*at == ' ' && syntax_.delimiter != ' ') ++at;
  if (!ends_value_[static_cast<unsigned char>(*at)] || *at == syntax_.escape) {
    throw BrokenQuotes("text follows the closing quote of " + in_quotes(cells_.back()),
                       "Write a quote that belongs to the value twice. Or set `escape` to the mark "
                       "that the sender puts before one, or `quote: none`, or check `delimiter`.",
                       {line_ + inner_lines_});
  }
  inner_lines_ += line_breaks(cells_.back());
  return at;
}

// All that has been read is checked at once, which is far quicker than each record alone.
void CsvRecords::check_text() {
  std::string_view text = std::string_view(buffer_).substr(start_);
  while (text.size() > end_ - start_ && !is_ascii(text.back())) text.remove_suffix(1);
  if (!has_bad_text_ && is_utf8(text)) {
    valid_ = start_ + text.size();
    return;
  }
  has_bad_text_ = true;
  text = text.substr(0, end_ - start_);
  if (is_utf8(text)) return;
  const auto bad = std::ranges::find_if_not(cells_, is_utf8);
  throw Malformed(in_quotes(bad != cells_.end() ? *bad : text) + " is not valid UTF-8",
                  "Set `encoding` to the one that the sender uses, such as windows-1252.", {line_});
}

void CsvRecords::unescape() {
  for (const auto [index, is_quoted] : escaped_) {
    const std::string_view cell = cells_[index];
    char* const first = &buffer_[static_cast<std::size_t>(cell.data() - buffer_.data())];
    char* out = first;
    for (std::size_t at = 0; at < cell.size(); ++at) {
      const bool is_mark = at + 1 < cell.size() &&
                           (cell[at] == syntax_.escape ? is_escaped(cell[at + 1])
                                                       : is_quoted && cell[at] == syntax_.quote);
      if (is_mark) ++at;
      *out++ = cell[at];
    }
    cells_[index] = {first, out};
  }
}

// The blocks start small, since most files are. A long record doubles the buffer, so that it is not
// scanned again for every block.
void CsvRecords::refill() {
  buffer_.erase(0, start_);
  dropped_ += start_;
  valid_ -= std::min(valid_, start_);
  start_ = 0;
  block_bytes_ = std::min(block_bytes_ * 2, kBlockBytes);
  const std::size_t kept = buffer_.size();
  if (kept > kMaxValueBytes) {
    throw OverLimit("a row is larger than the limit of 256 MiB",
                    "Look for a quote that is never closed.", {line_});
  }
  const std::size_t wanted = std::max(block_bytes_, std::min(kept, kMaxValueBytes - kept));
  buffer_.resize(kept + wanted);
  const std::size_t got = text_.fill({&buffer_[kept], wanted});
  buffer_.resize(kept + got);
  at_end_ = got < wanted;
  if (at_end_ && buffer_.ends_with(kDosEndMark)) buffer_.pop_back();
}

}  // namespace millrace
