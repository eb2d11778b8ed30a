#include "tasks/readers/pieces/piece_stream.h"

#include <utility>
#include <vector>

#include "tasks/readers/pieces/ordered_work.h"

namespace millrace {
namespace {

// A piece and its rows stay in the processor's cache.
constexpr std::size_t kPieceBytes = std::size_t{64} * 1024;
constexpr std::size_t kLongestRecordInPiece = 16 * kPieceBytes;
constexpr std::size_t kPiecesPerThread = 16;

// One piece on its way, and then the next in the same memory.
class Piece final : private RowBuffer {
 public:
  void read() {
    for (RowBatch& batch : batches_) batch.clear();
    bytes_ = 0;
    last_id_ = 0;
    left_out_.clear();
    try {
      lines_ = reader_->read(text, *this);
    } catch (...) {
      lines_.reset();  // The parser will meet the same fault, and knows what to make of it.
    }
  }

  void prepare(const PieceFormat& format, const RowBuffer& rows) {
    if (reader_) return;
    reader_ = format.make_reader();
    batches_.resize(rows.tables());
    flush_bytes_ = SIZE_MAX;
    needs_lines_ = rows.needs_lines();
  }

  // Moves `line` past the piece. Returns false, and does nothing, if it is for the parser to read.
  bool add_to(RowBuffer& rows, std::int64_t& line) {
    if (!lines_ || !reader_->accept(line - 1)) return false;
    for (std::string& what : left_out_) rows.left_out(std::move(what));
    const std::int64_t ids_before = rows.next_id() - 1;
    rows.reserve_ids(ids_before + last_id_);
    for (RowBatch& batch : batches_) {
      for (std::size_t row = 0; row < batch.size(); ++row) {
        RowLinks& links = batch.links(row);
        links.id += ids_before;
        if (links.parent_id != 0) links.parent_id += ids_before;
        if (links.line != 0) links.line += static_cast<std::uint32_t>(line - 1);
      }
    }
    rows.take_rows(batches_);
    line += *lines_;
    return true;
  }

  std::string text;

 private:
  bool needs_lines() const override { return needs_lines_; }
  void left_out(std::string what) override { left_out_.push_back(std::move(what)); }
  // A piece lies within one document, is read once, and keeps its rows until it has ended.
  void begin_member(const std::string& /*name*/) override {}
  void rewind() override {}
  void flush() override {}

  std::unique_ptr<PieceReader> reader_;
  bool needs_lines_ = false;
  std::optional<std::int64_t> lines_;
  std::vector<std::string> left_out_;
};

}  // namespace

std::size_t PieceStream::read(std::span<char> buffer) {
  if (given_again_ < given_back_.size()) {
    const std::size_t size = given_back_.copy(buffer.data(), buffer.size(), given_again_);
    given_again_ += size;
    return size;
  }
  if (fault_) std::rethrow_exception(fault_);
  const std::size_t size = has_ended_ ? 0 : bytes_.read(buffer);
  has_ended_ = size == 0;
  return size;
}

void PieceStream::give_back(std::string text) {
  text.append(given_back_, std::exchange(given_again_, 0));
  given_back_ = std::move(text);
}

// Returns false if the document ends first, or cannot be read.
bool PieceStream::read_up_to(std::string& piece, std::size_t size) {
  std::size_t filled = piece.size();
  piece.resize(size);
  try {
    for (std::size_t got = 1; got > 0 && filled < size; filled += got)
      got = read(std::span(piece).subspan(filled));
  } catch (...) {
    fault_ = std::current_exception();
  }
  piece.resize(filled);
  return filled == size;
}

// Returns false, and takes nothing, if no further piece can be cut.
bool PieceStream::cut(std::string& piece, std::size_t record_bytes) {
  piece.clear();
  std::size_t whole = 0;
  while (whole == 0 && piece.size() < kLongestRecordInPiece &&
         read_up_to(piece, piece.size() + kPieceBytes))
    whole = record_bytes > 0 ? piece.size() - piece.size() % record_bytes : piece.rfind('\n') + 1;
  give_back(piece.substr(whole));
  piece.resize(whole);
  return whole > 0;
}

std::int64_t PieceStream::hand_over(std::string_view unparsed, std::int64_t line,
                                    const PieceFormat& format, RowBuffer& rows) {
  give_back(std::string(unparsed));
  const std::int64_t first_line = line;
  std::vector<Piece> ring(rows.threads > 1 ? kPiecesPerThread * rows.threads : 1);
  const auto piece = [&](std::size_t number) -> Piece& { return ring[number % ring.size()]; };
  std::size_t added = 0;
  std::size_t were_cut = 0;
  {
    OrderedWork work(rows.threads, [&](std::size_t number) { piece(number).read(); });
    for (bool can_cut = true;; ++added) {
      // Waking a thread is costly, so pieces are offered many at a time.
      if (2 * (were_cut - added) <= ring.size()) {
        while (can_cut && were_cut - added < ring.size()) {
          can_cut = cut(piece(were_cut).text, format.record_bytes);
          if (can_cut) piece(were_cut++).prepare(format, rows);
        }
        work.offer(were_cut);
      }
      if (added == were_cut) break;
      work.await(added);
      if (!piece(added).add_to(rows, line)) break;
    }
  }
  std::string unread;
  for (; added < were_cut; ++added) unread += piece(added).text;
  give_back(std::move(unread));
  // Work on pieces that go back is lost. Where that happens often, the parser goes on for longer.
  pause_ = line - first_line > 8 * kFirstLines ? kFirstLines : 2 * pause_;
  due_line_ = line + pause_;
  return line;
}

}  // namespace millrace
