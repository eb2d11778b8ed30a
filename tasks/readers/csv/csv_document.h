#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tasks/readers/csv/csv_rows.h"
#include "tasks/readers/csv/csv_sniffer.h"
#include "tasks/readers/input/content.h"
#include "tasks/readers/input/decoding_stream.h"
#include "tasks/readers/row_buffer.h"
#include "tasks/readers/table/table_body.h"

namespace millrace {

// The table in one CSV document: its headers, then row after row. Calls throw BadData.
class CsvDocument {
 public:
  // Borrows `document` and `dialect`. Throws StillArriving for a file that has not settled.
  CsvDocument(const Document& document, const std::optional<std::string>& encoding,
              const CsvDialect& dialect, const KnownHeaders& known);

  // Without a header, they are the declared ones, or column_1 and so on. A blank one is added when
  // a row is the first to have a value below it.
  const std::vector<std::string>& headers() const { return headers_; }
  // How many more there may be by the end.
  std::size_t unnamed_columns() const;
  std::int64_t header_line() const { return opening_.top.line; }
  char delimiter() const { return opening_.syntax.delimiter; }
  const CsvSpelling& spelling() const { return dialect_.spelling; }
  // As TableBody::rely_on_type.
  void rely_on_type(std::size_t column) { body_.rely_on_type(column); }

  // Goes to the next row of data.
  bool next() {
    if (!body_.next()) return false;
    if (body_.width() != headers_.size()) headers_.resize(body_.width());
    return true;
  }
  std::span<const std::string_view> cells() const { return body_.row().cells; }
  std::int64_t line() const { return body_.row().line; }
  // False if the row has more or fewer values than there are headers, beyond what is allowed.
  bool fits() const { return body_.fits(); }
  Fault misfit() const;

  // After the last row: tells the user how the file was read, and what was passed over.
  void report(RowBuffer& rows) const;

 private:
  const CsvDialect& dialect_;
  MemoryStream bytes_;
  TextStream text_;
  std::string sample_;
  CsvOpening opening_;
  MemoryStream table_;
  CsvRows rows_;
  TableBody body_;
  std::vector<std::string> headers_;
};

}  // namespace millrace
