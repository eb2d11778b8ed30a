#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/fixed/code_page.h"
#include "tasks/system/byte_stream.h"

namespace millrace {

// What tells one record from the next.
enum class Framing {
  lines,
  fixed,     // nothing: all have one length
  rdw,       // IBM's record descriptor word: a length that counts its own four bytes
  gnucobol,  // the same, but the length is that of the data alone
};
inline std::vector<std::string> names_of(Framing /*tag*/) {
  return {"lines", "fixed", "rdw", "gnucobol"};
}

struct RecordFormat {
  bool needs_bytes() const { return has_raw_bytes || framing > Framing::fixed; }

  std::optional<Framing> framing;  // empty: lines or fixed, by what the file shows
  std::size_t length = 0;          // of a record without a line end; 0 if it is not known
  bool has_raw_bytes = false;      // packed or binary numbers, which may look like a line end
};

struct RawRecord {
  std::string_view bytes;
  std::int64_t number = 0;  // from 1
  bool may_be_cut = false;  // the file ends before the line does
};

// Cuts a document into records. Calls throw BadData.
class RecordStream {
 public:
  // Borrows all its arguments. With `counts_characters`, a fixed length counts those of UTF-8.
  RecordStream(ByteStream& bytes, const RecordFormat& format, const CodePage& page,
               bool counts_characters, std::vector<char>& buffer);
  // For a piece of the same document, whose records count from 1.
  RecordStream(ByteStream& piece, const RecordStream& whole, std::vector<char>& buffer);

  Framing framing() const { return framing_; }
  // The record's bytes last until the next call.
  bool next(RawRecord& record);

  // The size of every record, or 0 if each ends with a line feed. Nothing if neither is so.
  std::optional<std::size_t> piece_unit() const;
  // What has been read beyond the latest record.
  std::string_view unparsed() const { return {buffer_.data() + begin_, end_ - begin_}; }
  // Forgets all that has been read. The document's next byte starts the record of this number.
  void go_on_at(std::int64_t number);

 private:
  std::string_view peek(std::size_t least);
  bool has_line_end_after_each(std::string_view sample) const;
  std::size_t line_end_at(std::string_view bytes) const;
  bool is_end_of_file(std::string_view rest) const;
  std::size_t fixed_size();
  bool next_line(RawRecord& record);
  bool next_fixed(RawRecord& record);
  bool next_described(RawRecord& record);
  [[noreturn]] void refuse_cut_record(std::size_t has, std::size_t needs) const;

  ByteStream& bytes_;
  const RecordFormat& format_;
  const CodePage& page_;
  bool counts_characters_;
  std::vector<char>& buffer_;
  std::size_t begin_ = 0;  // the bytes in `buffer_` that no record has taken yet
  std::size_t end_ = 0;
  bool has_ended_ = false;
  Framing framing_ = Framing::lines;
  char line_end_ = '\n';
  std::string stray_ends_;  // the bytes that end a line or a file
  std::int64_t number_ = 0;
};

}  // namespace millrace
