#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/csv/csv_dialect.h"
#include "tasks/readers/events.h"
#include "tasks/readers/table/cell_row.h"
#include "tasks/system/byte_stream.h"

namespace millrace {

// A record's quotes do not follow the syntax, though they may follow another.
class BrokenQuotes : public Malformed {
 public:
  using Malformed::Malformed;
};

// Splits UTF-8 text into records as RFC 4180 says. It also takes LF or CR alone as a line's end, a
// quote inside an unquoted value, spaces around a quoted one, and DOS's mark at the end of a file.
// An escape takes the meaning from a quote, a delimiter, a line end or itself, and is an ordinary
// character before any other.
class CsvRecords {
 public:
  CsvRecords(ByteStream& text, CsvSyntax syntax, std::int64_t first_line);

  // Goes to the next record that has any value. Throws Malformed or OverLimit.
  bool next();
  // For files that have "a, b": from now on, one space after a delimiter belongs to it.
  void expect_space_after_delimiter() { skips_space_ = true; }
  bool expects_space() const { return skips_space_; }

  // These are about the present record, and valid until the next.
  CellRow row() const { return {cells_, line_, follows_gap_}; }
  bool spans_lines() const { return inner_lines_ > 0; }
  // How many bytes of the text lie before it.
  std::size_t offset() const { return dropped_ + start_; }

  // What has been read beyond the present record, and the line on which that starts.
  std::string_view unparsed() const { return std::string_view(buffer_).substr(end_); }
  std::int64_t next_line() const { return next_line_; }
  // Forgets all that has been read. The text's next byte starts a record on this line.
  void go_on_at(std::int64_t line);

 private:
  bool scan();
  const char* scan_plain_values(const char*& value, const char* limit);
  const char* scan_value(const char* at);
  const char* scan_quoted(const char* at);
  const char* scan_escaped(const char* first, const char* at);
  std::size_t find_closing_quote(std::string_view text);
  bool is_escaped(char next) const;
  void check_text();
  void unescape();
  void refill();

  ByteStream& text_;
  CsvSyntax syntax_;
  std::array<bool, 256> ends_value_{};
  std::string buffer_;  // its terminating NUL stops every scan
  bool at_end_ = false;
  bool skips_space_ = false;
  bool follows_gap_ = false;
  std::size_t block_bytes_ = 2048;
  std::size_t valid_ = 0;  // the buffer is known to be UTF-8 up to here
  bool has_bad_text_ = false;
  std::size_t dropped_ = 0;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::int64_t line_ = 0;
  std::int64_t next_line_;
  std::int64_t inner_lines_ = 0;
  std::vector<std::string_view> cells_;
  struct Escaped {
    std::size_t index;
    bool is_quoted;
  };
  std::vector<Escaped> escaped_;  // the cells that have an escape or a doubled quote in them
};

}  // namespace millrace
