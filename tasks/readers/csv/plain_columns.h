#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tasks/readers/row_buffer.h"
#include "tasks/rows/value_parser.h"

namespace millrace {

// How a table's ordinary rows become rows of a batch: each column parses one cell, and no more.
struct PlainColumns {
  static constexpr std::size_t kNoCell = SIZE_MAX;

  struct Column {
    // Adds one value, or returns false if the cell needs a closer look. A short row's last cells
    // are empty.
    bool add(std::span<const std::string_view> cells, RowBatch& batch) const {
      const std::string_view cell = place < cells.size() ? cells[place] : "";
      const bool is_null =
          place == kNoCell || (!nulls.empty() && std::ranges::count(nulls, trim(cell)) > 0);
      if (is_in_key && (is_null || is_blank(cell))) return false;
      if (!is_null)
        return !(doubts_point && may_have_thousands_point(cell)) && parser.add(cell, batch);
      batch.add_null();
      return true;
    }

    std::size_t place = kNoCell;  // among the cells; without one, the column is NULL
    ValueParser parser;
    bool doubts_point = false;  // it may stand between thousands
    bool is_in_key = false;
    std::span<const std::string> nulls;  // spellings
  };

  // Adds a row of cells that fits its table. Returns false, having taken neither a row nor an id,
  // if one of them needs a closer look.
  bool add_row(std::span<const std::string_view> cells, std::int64_t line, RowBuffer& rows) const {
    const std::int64_t id = rows.next_id();
    RowBatch& batch = rows.start_row(
        table, {.id = id, .position = position, .line = static_cast<std::uint32_t>(line)});
    for (const Column& column : columns) {
      if (column.add(cells, batch)) continue;
      rows.drop_row(batch);
      rows.reserve_ids(id - 1);
      return false;
    }
    rows.finish_row(batch);
    return true;
  }

  std::vector<Column> columns;
  std::size_t table = 0;
  std::int64_t position = 0;  // that each row has in its links
};

}  // namespace millrace
