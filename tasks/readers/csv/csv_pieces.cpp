#include "tasks/readers/csv/csv_pieces.h"

#include "tasks/readers/csv/plain_columns.h"

namespace millrace {
namespace {

// What all pieces of one hand-over share.
struct CsvHandOver {
  const CsvRows& text;
  const PlainColumns& columns;
  TableBody& body;
  TableBody learnt;  // a copy for the other threads, since the body's sums go on changing
};

bool ends_with_escaped_line_end(std::string_view piece, char escape) {
  piece.remove_suffix(piece.ends_with("\r\n") ? 2 : 1);
  return piece.ends_with(escape);
}

// A piece that was cut inside a value has a quote that is never closed, or ends with an escaped
// line end. It goes back to the parser, and so the one after it, which starts inside that value, is
// never used.
class CsvPieceReader final : public PieceReader {
 public:
  explicit CsvPieceReader(const CsvHandOver& table) : table_(table) {}

  std::optional<std::int64_t> read(std::string_view piece, RowBuffer& rows) override {
    if (ends_with_escaped_line_end(piece, table_.text.syntax().escape)) return std::nullopt;
    MemoryStream bytes(piece);
    CsvRows text(bytes, table_.text);
    numbers_.clear();
    for (CellRow row; text.next(row);) {
      if (!table_.learnt.skim(row, numbers_) || !table_.columns.add_row(row.cells, row.line, rows))
        return std::nullopt;
    }
    // The next row must know of a blank line above it.
    if (text.records().row().follows_gap) return std::nullopt;
    return text.records().next_line() - 1;
  }

  bool accept(std::int64_t /*lines_before*/) override { return table_.body.take_skimmed(numbers_); }

 private:
  const CsvHandOver& table_;
  RowsAbove::Numbers numbers_;
};

}  // namespace

void read_csv_pieces(PieceStream& pieces, CsvRows& text, TableBody& body,
                     const PlainColumns& columns, RowBuffer& rows) {
  const CsvHandOver table{text, columns, body, body};
  CsvRecords& records = text.records();
  records.go_on_at(pieces.hand_over(records.unparsed(), records.next_line(),
                                    {[&] { return std::make_unique<CsvPieceReader>(table); }},
                                    rows));
}

}  // namespace millrace
