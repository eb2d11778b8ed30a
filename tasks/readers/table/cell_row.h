// Rows of cells, as delimited text or a sheet has them before anyone knows where the table is.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/table/cell_kind.h"

namespace millrace {

enum class Certainty { no, perhaps, yes };

// A row that has at least one value. It borrows its cells.
struct CellRow {
  std::span<const std::string_view> cells;
  std::int64_t line = 0;
  bool follows_gap = false;                    // a blank row is right above it
  Certainty total_by_formula = Certainty::no;  // only a sheet can tell
};

// A copy of a row, with what the finder asks of it.
struct KeptRow {
  KeptRow() = default;
  explicit KeptRow(const CellRow& row) { assign(row); }
  void assign(const CellRow& row);

  std::size_t size() const { return cells.size(); }
  CellKind kind(std::size_t column) const {
    return column < kinds.size() ? kinds[column] : CellKind::blank;
  }
  // True if the two have the same width, apart from blank cells at their ends.
  bool lines_up_with(const KeptRow& other) const {
    return size() >= other.used && used <= other.size();
  }
  // True for a line of dashes, such as a SQL shell draws.
  bool is_rule() const;
  bool is_comment() const;
  // True for a comment, a remark in brackets, or a label with a colon.
  bool is_annotation() const;
  // True if it is an annotation, or has a cell of several words and no cell that is a figure.
  bool is_prose() const;
  // True if it has several values, and all of them are text or years.
  bool may_be_header() const;
  // One of the headers that come more than once, if this row has different values above them.
  std::optional<std::string_view> tells_apart(const KeptRow& headers) const;
  // Its values, shortened and in quotes.
  std::string shown() const;

  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
  std::int64_t line = 0;
  bool follows_gap = false;
  Certainty total_by_formula = Certainty::no;
  std::size_t filled = 0;   // how many cells have a value
  std::size_t figures = 0;  // how many of those are numbers or dates
  std::size_t first = 0;    // the index of the first value
  std::size_t used = 0;     // one more than the index of the last value
};

// Gives the rows below a header, once.
class CellRows {
 public:
  virtual ~CellRows() = default;
  // Returns false at the end. The cells are valid until the next call.
  virtual bool next(CellRow& row) = 0;
};

}  // namespace millrace
