// What a formula says about its row: =SUM(C2:C9) in C10 makes it a total, whatever its label is.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "tasks/readers/table/cell_row.h"

namespace millrace {

// A quick test that spares most formulas the next.
bool may_be_aggregate(std::string_view formula, std::uint32_t column);

// The column of a table that a formula stands in.
struct FormulaColumn {
  std::uint32_t index = 0;  // in the sheet
  std::string_view header;
  std::int64_t first_row = 0;                // of data
  std::span<const std::int64_t> total_rows;  // above the formula, in rising order
  std::int64_t lone_row = 0;                 // the only row of a group that may end here; or 0
};

// `yes` if the whole formula is a SUM or SUBTOTAL of its own column. `perhaps` for other results of
// only that column: an average may be a forecast, a negated sum the entry that balances the others,
// and =C4+C7 a payment of two invoices. So is a copy of a total, which may be a balance,
// and a copy of the lone row, which may be its subtotal.
Certainty totals_own_column(std::string_view formula, const FormulaColumn& column);

// True if the formula is the subtotal of a group that starts below `row`.
bool totals_rows_below(std::string_view formula, std::uint32_t column, std::int64_t row);

}  // namespace millrace
