// Between the cells that rows hold and the values that expressions work on.
#pragma once

#include "tasks/expression/value.h"
#include "tasks/rows/row_batch.h"

namespace millrace::expression {

// Type::null for Kind::any.
Type type_of(Kind kind);
// The column that holds every value of a type.
ColumnType column_for(Type type);

// Borrows the cell's text, or `room` if a value that is stored as text is not read as its own type.
// The cell of a field of any kind may be narrower than `type`.
// Throws Error for a value that is beyond the range of `type`.
Value value_of(const Cell& cell, Type type, std::string& room);
// The same for one row of a column. The commonest types come straight from their arrays.
inline Value value_in(const ColumnVector& column, std::size_t row, Type type, std::string& room) {
  if (column.is_null(row)) return {};
  if (column.holds() == Holds::text && type == Type::text) return Value::text(column.text(row));
  if (column.holds() == Holds::integer && type == Type::integer)
    return Value::integer(column.integers()[row]);
  if (column.holds() == Holds::decimal && !column.decimals()[row].is_wide())
    return Value::decimal({column.decimals()[row].units, column.decimals()[row].scale});
  return value_of(column.cell(row), type, room);
}

// Adds one cell to `rows`. Throws Error, and adds none, if the column would change the value.
void store(const Value& value, const ColumnType& column, RowBatch& rows);

}  // namespace millrace::expression
