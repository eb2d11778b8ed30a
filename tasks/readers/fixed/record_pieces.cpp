#include "tasks/readers/fixed/record_pieces.h"

namespace millrace {
namespace {

class RecordPieceReader final : public PieceReader {
 public:
  RecordPieceReader(const RecordStream& records, RecordShredder& shredder)
      : whole_records_(records), whole_(shredder) {}

  std::optional<std::int64_t> read(std::string_view piece, RowBuffer& rows) override {
    MemoryStream bytes(piece);
    RecordStream records(bytes, whole_records_, buffer_);
    RecordShredder& shredder = shredder_.emplace(whole_, rows);
    RawRecord record;
    while (records.next(record)) shredder.take(record);
    // What is left looks like the line ends after a file's last record, but more records follow.
    if (!records.unparsed().empty()) return std::nullopt;
    return record.number - 1;
  }

  bool accept(std::int64_t lines_before) override {
    whole_.learn_from(*shredder_, lines_before);
    return true;
  }

 private:
  const RecordStream& whole_records_;
  RecordShredder& whole_;
  std::optional<RecordShredder> shredder_;  // of the latest piece
  std::vector<char> buffer_;
};

}  // namespace

void read_record_pieces(PieceStream& pieces, RecordStream& records, RecordShredder& shredder,
                        std::int64_t last, RowBuffer& rows) {
  const PieceFormat format{[&] { return std::make_unique<RecordPieceReader>(records, shredder); },
                           records.piece_unit().value()};
  records.go_on_at(pieces.hand_over(records.unparsed(), last + 1, format, rows));
}

}  // namespace millrace
