#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "tasks/readers/excel/sheet_opening.h"
#include "tasks/readers/excel/sheet_settings.h"

namespace millrace {

// A sheet's row, with one cell for each column of the table.
struct PlacedRow {
  SheetRow source;
  std::vector<std::string_view> cells;
  std::vector<CellType> types;
  std::optional<SheetCell> misplaced;  // a value that is too near the table to be left out
};

// Gives TableBody the rows below a sheet's header: cut to the table's columns, and with the values
// of merged cells in each of their rows.
class SheetBodyRows final : public CellRows {
 public:
  struct Settings {
    const FinderSettings& finder;
    MergedNumbers merged_numbers;
  };
  // Values in other columns than the table's.
  struct Beside {
    CellAddress first;
    std::string shown;
    std::int64_t count = 0;
  };

  // Borrows its arguments, and takes the rows out of `opening`.
  SheetBodyRows(SheetRows& rows, MergedCells& merged, SheetOpening& opening, Settings settings,
                ExpansionBudget& budget);

  bool next(CellRow& row) override;
  // TableBody knows only text, and may hold rows back. This finds the row that it has let through,
  // and forgets those above it.
  const PlacedRow& take(std::int64_t number);
  const Beside& beside() const { return beside_; }

 private:
  bool read(SheetRow& row);
  std::size_t place(PlacedRow& row) const;
  void note_other_cells(PlacedRow& row, bool has_table_values);
  bool fill_merged_cells(SheetRow& row, std::span<const CellType> types);
  std::int64_t lone_row_above(const SheetRow& row) const;
  Certainty total_by_formulas(const SheetRow& row) const;
  std::span<const std::string_view> with_stand_ins(const PlacedRow& row);
  void forget_oldest();
  int place_of(std::uint32_t column) const {
    return column < places_.size() ? places_[column] : -1;
  }

  SheetRows& rows_;
  MergedCells& merged_;
  SheetOpening& opening_;
  Settings settings_;
  ExpansionBudget& budget_;
  std::vector<int> places_;  // by the sheet's column: the table's, or -1
  std::size_t sample_rows_read_ = 0;
  std::int64_t last_number_;
  std::vector<std::int64_t> total_rows_;  // those whose formulas may make them one
  // The rows with numbers since the last of those, or since the header.
  std::int64_t rows_in_group_ = 0;
  std::int64_t last_row_in_group_ = 0;
  std::deque<std::unique_ptr<PlacedRow>> given_;
  std::vector<std::unique_ptr<PlacedRow>> spare_;
  std::vector<std::string_view> stand_ins_;
  Beside beside_;
};

}  // namespace millrace
