// How a long document of records is read on several threads.
//
// The document's own parser has the last word. Once it has read the first records, it hands over
// what follows, which is cut into pieces. Each piece becomes rows by itself, and those are added in
// order. The first piece that has anything unusual goes back to the parser with all that follows,
// and so does the end of the document. So only the parser rejects rows, finds footers and reports
// faults. The cuts depend on the bytes alone, and so nothing depends on the number of threads.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tasks/readers/row_buffer.h"
#include "tasks/system/byte_stream.h"

namespace millrace {

// Turns one piece after another into rows.
class PieceReader {
 public:
  virtual ~PieceReader() = default;
  // Runs on any thread. The piece's lines count from 1. Returns how many it has. For a piece that
  // the parser must read, it returns nothing or throws.
  virtual std::optional<std::int64_t> read(std::string_view piece, RowBuffer& rows) = 0;
  // Runs on the parser's thread, just before that piece's rows are added. Tells the parser what it
  // would have learnt from them, or returns false if it must read the piece after all.
  virtual bool accept(std::int64_t /*lines_before*/) { return true; }
};

struct PieceFormat {
  std::function<std::unique_ptr<PieceReader>()> make_reader;
  std::size_t record_bytes = 0;  // 0 if each record ends with a line feed
};

// Stands between a document's bytes and its parser.
class PieceStream final : public ByteStream {
 public:
  // Borrows `bytes`.
  explicit PieceStream(ByteStream& bytes) : bytes_(bytes) {}

  std::size_t read(std::span<char> buffer) override;

  // True if a parser that has come to this line should hand over.
  bool is_due(std::int64_t line) const { return line >= due_line_; }
  // `unparsed` is what the parser has read from here and now gives back. It starts with a record,
  // on `line`. Adds rows to `rows` for as long as the pieces allow. Returns the line of the next
  // byte that read() gives.
  std::int64_t hand_over(std::string_view unparsed, std::int64_t line, const PieceFormat& format,
                         RowBuffer& rows);

 private:
  static constexpr std::int64_t kFirstLines = 4096;

  bool cut(std::string& piece, std::size_t record_bytes);
  bool read_up_to(std::string& piece, std::size_t size);
  void give_back(std::string text);

  ByteStream& bytes_;
  std::string given_back_;       // comes before `bytes_`
  std::size_t given_again_ = 0;  // so many of its bytes have been read since
  bool has_ended_ = false;
  std::exception_ptr fault_;  // of `bytes_`, which the parser must meet in its place
  std::int64_t due_line_ = kFirstLines;
  std::int64_t pause_ = kFirstLines;  // the lines that the parser reads before the next hand-over
};

}  // namespace millrace
