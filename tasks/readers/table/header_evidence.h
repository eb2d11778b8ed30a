#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tasks/readers/table/cell_row.h"

namespace millrace {

// Compares one of a sample's rows with the columns below it. It borrows the rows.
class HeaderEvidence {
 public:
  HeaderEvidence(std::span<const KeptRow> rows, std::size_t index);

  // The later rows that have its width, and do not repeat it.
  const std::vector<const KeptRow*>& below() const { return below_; }
  // What most of a column's values are; `blank` if it has none.
  CellKind usual_kind(std::size_t column) const {
    return column < usual_.size() ? usual_[column] : CellKind::blank;
  }
  bool has_figures_below() const;

  // In how many columns of figures the row has something else.
  std::size_t contrasts() const { return contrasts_; }
  // A column in which the row has what could be one of the values.
  std::optional<std::size_t> look_alike() const { return look_alike_; }
  bool proves_header() const { return contrasts_ > 0 && !look_alike_; }

 private:
  bool differs_from_figures(std::size_t column) const;
  bool has_pattern_of_values(std::size_t column) const;
  template <typename Test>
  bool holds_for_most(std::size_t column, const Test& test) const;

  const KeptRow& row_;
  std::vector<const KeptRow*> below_;
  std::vector<CellKind> usual_;
  std::size_t contrasts_ = 0;
  std::optional<std::size_t> look_alike_;
};

}  // namespace millrace
