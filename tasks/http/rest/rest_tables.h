#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/http/rest/rest_policy.h"
#include "tasks/rows/row_batch.h"

namespace millrace {

// One of a layout's tables, with the columns of its key in front of its fields.
struct RestTable {
  // Empty if there is no such column.
  std::optional<std::size_t> find(const std::string& column) const;

  // The row `row` of `fields`, which a shredder has filled, as a row of this table. `parent` is
  // such a row of the parent table, or null at the top.
  RowBatch keyed_row(const RowBatch& fields, std::size_t row, const RowBatch* parent) const;
  // Throws Error if no record has ever had a field for some column of the key, which is then
  // misspelt.
  void require_key_fields() const;

  // Where a column gets its value. With neither, it is NULL.
  struct Origin {
    std::optional<std::size_t> parent_column;  // which comes first
    std::optional<std::size_t> field;          // an index into the shredder's row
  };

  TableSpec spec;  // as the layout grows, columns are only ever added at its end
  std::optional<std::size_t> parent_table;
  std::vector<std::size_t> own_key;  // its key without the inherited columns
  std::vector<Origin> origins;       // by column
};

// In the order of `shredded.specs`, so table i is that of endpoint i. Throws Error, as key_of().
std::vector<RestTable> rest_tables(const Layout& layout, const LayoutTables& shredded,
                                   const RestPolicy& policy);

// The first column of the key in which a batch of one row has no value.
std::optional<std::size_t> gap_in_key(const TableSpec& table, const RowBatch& row);
// A column of a batch that has one row, or null if that is NULL or beyond the row's end.
std::optional<Cell> cell_in(const RowBatch& row, std::size_t column);

}  // namespace millrace
