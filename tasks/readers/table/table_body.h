#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tasks/readers/table/row_roles.h"
#include "tasks/readers/table/table_finder.h"
#include "tasks/readers/table/totals_on_top.h"

namespace millrace {

// Rows that are in a file, and are no data.
struct PassedOver {
  std::int64_t first_line = 0;
  std::int64_t last_line = 0;
  std::string shown;      // the first of them
  std::string_view role;  // such as "a total"
};

// Gives the rows of a table, and finds where it ends. Totals, repeated headers and footers are
// passed over; where a row could be one of these or data, next() throws BadData.
//
// It reads the rows once. A row that is unlike those above it is held back until a later one shows
// what it is, so nothing depends on where a sample ended. Once the first rows have shown the
// table's kind, those that pass a quick test are only added up.
class TableBody {
 public:
  // `top` is the header or the first row, and `rows` gives the data. Borrows `rows` and `settings`.
  TableBody(CellRows& rows, KeptRow top, const TableStart& start, const FinderSettings& settings);

  // Says that the caller refuses a word in this column, so that one need not be asked about here.
  void rely_on_type(std::size_t column) { typed_.push_back(column); }

  bool next();
  // Valid until the next call. It may have more or fewer cells than the table has columns.
  const CellRow& row() const { return row_; }
  // It grows when a value turns up below a blank header.
  std::size_t width() const { return width_; }
  bool fits() const { return fits(row_); }

  // For rows that are read elsewhere, in place of next(). That may be done while is_skimming().
  // skim() says whether a row is plainly data, and reads its numbers. It changes nothing, so many
  // threads may call it. The rows are data only if take_skimmed() then agrees.
  bool is_skimming() const;
  bool skim(const CellRow& row, RowsAbove::Numbers& numbers) const;
  bool take_skimmed(const RowsAbove::Numbers& numbers);

  // Whole once next() has returned false.
  const std::vector<PassedOver>& passed_over() const { return passed_over_; }

 private:
  RowRoles roles() const {
    return {above_, settings_.has_header ? &top_ : nullptr, width_, settings_.short_rows};
  }
  bool fits(const CellRow& row) const { return row.cells.size() == width_ || fits_loosely(row); }
  bool fits_loosely(const CellRow& row) const;
  bool read_row();
  bool may_skim() const;
  bool has_probed_cells(const CellRow& row) const;
  bool is_plainly_data(const CellRow& row) const;
  bool is_trailer(std::string_view first_cell) const;
  bool repeats_header(const KeptRow& row) const;

  bool examine();
  bool leaves_out_at_once(const KeptRow& row);
  void refuse_labels_above_header() const;
  bool is_in_second_table(const KeptRow& row);
  void count(const KeptRow& row);
  void refuse_total_on_top(bool is_at_end) const;
  void consider_skimming();
  void release_held_rows();
  void end_table();
  // `total` is the row that ends it, if any.
  void end_section(const KeptRow* total);
  bool leaves_out_at_end(const KeptRow& row, bool is_apart);
  bool leaves_out_total(const KeptRow& row, Certainty certainty);
  void pass_over(const KeptRow& row, std::string_view role);
  void show(KeptRow row);

  CellRows& rows_;
  KeptRow top_;
  const FinderSettings& settings_;
  std::size_t width_;
  std::size_t most_cells_;
  bool may_widen_;
  std::vector<std::size_t> typed_;
  RowsAbove above_;
  TotalsOnTop totals_on_top_;

  CellRow row_;
  RowsAbove::Numbers numbers_;  // of that row
  KeptRow first_row_;           // of data
  KeptRow examined_;
  KeptRow shown_;  // what `row_` borrows, if it was held back
  std::vector<std::string_view> shown_cells_;
  std::deque<KeptRow> footer_;  // the latest `footer_rows` rows
  std::vector<KeptRow> held_;   // unusual rows, whose role depends on what follows
  std::deque<KeptRow> ready_;   // rows that were held, and are data
  std::vector<PassedOver> passed_over_;

  std::int64_t rows_to_skip_;
  bool has_learnt_ = false;            // from the first rows, whether the others can be skimmed
  bool skims_ = false;                 // only rows that fail a quick test are examined
  std::optional<std::size_t> probed_;  // the column for that test, which always has digits
  struct RowBelowTotal {
    KeptRow row;
    std::int64_t rows_above = 0;
  };
  std::optional<RowBelowTotal> below_total_;  // if the section starts with a labelled amount
  bool follows_total_ = false;
  bool skips_second_table_ = false;
  bool at_end_ = false;
  bool extends_passed_over_ = false;  // no data came after the last entry
};

}  // namespace millrace
