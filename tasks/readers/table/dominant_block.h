#pragma once

#include <span>

#include "tasks/readers/table/cell_row.h"
#include "tasks/readers/table/finder_settings.h"

namespace millrace {

// How many comments, or labels with a colon, the rows start with that can be no part of a table.
// At least one row follows them.
std::size_t count_opening_notes(std::span<const KeptRow> rows, bool has_header);

// The index of the first row of the block of rows of one width that holds most of the values.
// `rows` is not empty.
std::size_t top_of_dominant_block(std::span<const KeptRow> rows);

// The index of the likeliest header of that block. It may still be a row of data.
std::size_t header_by_shape(std::span<const KeptRow> rows, const FinderSettings& settings);

}  // namespace millrace
