#include "tasks/readers/json/json_pieces.h"

#include "tasks/readers/line_feeds.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// A piece that was cut inside a value of several lines ends too early. It goes back to the parser,
// and so the one after it, which starts inside that value, is never used.
class JsonPieceReader final : public PieceReader {
 public:
  explicit JsonPieceReader(const JsonOptions& options)
      : root_(options.root), shredder_(options.make_shredder()) {}

  std::optional<std::int64_t> read(std::string_view piece, RowBuffer& rows) override {
    // Only a whole document may start with one.
    if (piece.starts_with(kUtf8Mark)) return std::nullopt;
    MemoryStream bytes(piece);
    parse_json_stream(bytes, shredder_->into(rows), {.root = root_, .on_lines = [] {}});
    return count_line_feeds(piece);
  }

 private:
  std::string_view root_;
  std::unique_ptr<Shredder> shredder_;
};

}  // namespace

PieceFormat json_pieces(const JsonOptions& options) {
  return {[&options] { return std::make_unique<JsonPieceReader>(options); }};
}

}  // namespace millrace
