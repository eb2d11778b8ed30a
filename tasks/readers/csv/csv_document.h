#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tasks/readers/csv/csv_rows.h"
#include "tasks/readers/csv/csv_sniffer.h"
#include "tasks/readers/csv/table_document.h"
#include "tasks/readers/input/content.h"
#include "tasks/readers/input/decoding_stream.h"
#include "tasks/readers/pieces/piece_stream.h"
#include "tasks/readers/row_buffer.h"
#include "tasks/readers/table/table_body.h"

namespace millrace {

// The table in one CSV document.
class CsvDocument final : public TableDocument {
 public:
  // Borrows `document` and `dialect`. Throws StillArriving for a file that has not settled.
  CsvDocument(const Document& document, const std::optional<std::string>& encoding,
              const CsvDialect& dialect, const KnownHeaders& known);

  std::size_t unnamed_columns() const override;
  bool is_large() const override;
  char delimiter() const { return opening_.syntax.delimiter; }
  bool suggests_decimal_commas() const override { return delimiter() == ';'; }
  void rely_on_type(std::size_t column) override { body_.rely_on_type(column); }
  bool next() override;
  void add_plain_rows(const PlainColumns& columns, RowBuffer& rows) override;
  Fault misfit() const override;
  void report(RowBuffer& rows) const override;

 private:
  const CsvDialect& dialect_;
  MemoryStream bytes_;
  TextStream text_;
  std::string sample_;
  CsvOpening opening_;
  MemoryStream table_;
  PieceStream pieces_;
  CsvRows rows_;
  TableBody body_;
};

}  // namespace millrace
