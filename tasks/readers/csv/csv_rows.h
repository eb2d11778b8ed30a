#pragma once

#include "tasks/readers/csv/csv_records.h"

namespace millrace {

// The records of a document from its header on. Where the quoting was found and not set, next()
// throws Malformed for a record that has a second reading. Borrows its arguments.
class CsvRows final : public CellRows {
 public:
  CsvRows(ByteStream& text, const CsvDialect& dialect, CsvSyntax syntax, const KeptRow& top);
  // For a piece of the same document, whose lines count from 1.
  CsvRows(ByteStream& piece, const CsvRows& whole);

  // Reads the header, and notes whether it has a space after each delimiter.
  void pass_header();
  bool next(CellRow& row) override;
  const CsvSyntax& syntax() const { return syntax_; }
  CsvRecords& records() { return records_; }

 private:
  void check_quoting() const;
  bool may_be_several_rows(std::size_t column) const;

  CsvSyntax syntax_;
  CsvRecords records_;
  std::size_t width_;
  bool is_quoting_set_;
  bool assumes_no_quotes_;
};

}  // namespace millrace
