// What the readers of tables take: a CSV document, or a sheet.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tasks/readers/csv/csv_spelling.h"
#include "tasks/readers/events.h"

namespace millrace {

class RowBuffer;
struct PassedOver;

// What a sheet says about a cell. In CSV, every cell is text.
enum class CellType : std::uint8_t {
  blank,
  text,
  // These are spelled as SQL does, whatever the feed's spelling of text is:
  name,  // of the sheet
  number,
  time,  // a date, a time of day, both, or a length of time
  boolean,
  // These have no value that could be loaded:
  error,
  impossible_date,
  unsaved_formula,
  merged_number,
};

constexpr bool is_flawed(CellType type) {
  return type >= CellType::error;
}
constexpr bool has_plain_value(CellType type) {
  return type > CellType::text && !is_flawed(type);
}

// A table that has been found: its headers, then row after row. Calls throw BadData.
class TableDocument {
 public:
  // Borrows `spelling`.
  explicit TableDocument(const CsvSpelling& spelling) : spelling_(spelling) {}
  TableDocument(const TableDocument&) = delete;
  TableDocument& operator=(const TableDocument&) = delete;
  virtual ~TableDocument() = default;

  // Without a header, they are the declared ones, or column_1 and so on. In CSV, a blank one is
  // added when a row is the first to have a value below it.
  const std::vector<std::string>& headers() const { return headers_; }
  // How many more there may be by the end.
  virtual std::size_t unnamed_columns() const { return 0; }
  std::int64_t header_line() const { return header_line_; }
  virtual std::optional<SheetFacts> sheet() const { return std::nullopt; }
  // True if reading it twice would be felt.
  virtual bool is_large() const { return false; }
  // True if its syntax is that of the countries which write decimal commas.
  virtual bool suggests_decimal_commas() const { return false; }
  // As TableBody::rely_on_type.
  virtual void rely_on_type(std::size_t column) = 0;

  // Goes to the next row of data.
  virtual bool next() = 0;
  // May be called once the present row has been dealt with. In a long table, it then adds as many
  // of the next rows to `rows` as are ordinary, and next() goes on behind them.
  virtual void add_plain_rows(const PlainColumns& /*columns*/, RowBuffer& /*rows*/) {}
  std::span<const std::string_view> cells() const { return cells_; }
  std::int64_t line() const { return line_; }
  // False if the row has more or fewer values than there are headers, beyond what is allowed.
  bool fits() const { return fits_; }
  virtual Fault misfit() const = 0;

  bool has_types() const { return !types_.empty(); }
  CellType type(std::size_t column) const { return has_types() ? types_[column] : CellType::text; }
  // Why a cell cannot be loaded, if its type is flawed. The fault still needs placed().
  virtual std::optional<Fault> flaw(std::size_t /*column*/) const { return std::nullopt; }
  // True if every value is its cell's text as it stands.
  bool is_plain() const { return !has_types() && spelling_.is_plain(); }
  // For a column without a declared type, as CsvSpelling::plain. Throws for a flawed cell.
  std::optional<std::string_view> plain_value(std::size_t column, std::string& room) const;

  // Gives a fault in one of its lines the place that a user would look for.
  virtual Fault placed(Fault fault, std::optional<std::size_t> /*column*/) const { return fault; }
  // Runs `action`, whose faults are in this table's lines.
  template <typename Action>
  auto placing_faults(const Action& action) const {
    try {
      return action();
    } catch (BadData& bad) {
      bad.fault = placed(std::move(bad.fault), std::nullopt);
      throw;
    }
  }

  // After the last row: tells the user how the table was read, and what was passed over.
  virtual void report(RowBuffer& rows) const = 0;

 protected:
  struct ReportWords {
    std::string how;
    std::string_view line;  // what one is called
    std::string place;      // follows the values of a row
  };
  static void report_passed_over(ReportWords words, std::span<const PassedOver> above,
                                 std::span<const PassedOver> below, RowBuffer& rows);

  // They are members, so that reading a row takes only one virtual call.
  std::vector<std::string> headers_;
  std::int64_t header_line_ = 0;
  std::span<const std::string_view> cells_;
  std::span<const CellType> types_;
  std::int64_t line_ = 0;
  bool fits_ = true;

 private:
  const CsvSpelling& spelling_;
};

}  // namespace millrace
