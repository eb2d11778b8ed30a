#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "tasks/rows/row_batch.h"
#include "tasks/system/dates.h"
#include "tasks/system/text.h"

namespace millrace {

// Turns a file's text into a cell of a declared type. It never rounds, cuts or guesses.
struct ValueParser {
  ColumnType type;
  std::optional<DateFormat> format;  // dates and timestamps; ISO 8601 without it
  char decimal_mark = '.';
  bool leading_zeros = true;   // whether a number may have them, and so lose them
  std::string thousands_mark;  // between groups of three digits; empty if there is none

  // Adds one cell to `batch` and returns true, or adds none if `text` does not fit the type.
  // Text is kept as it is. Other types ignore blanks around the value, and read none as NULL.
  bool add(std::string_view text, RowBatch& batch) const {
    if (type.kind != Kind::text && type.kind != Kind::xml) return add_typed(text, batch);
    if (type.precision > 0 && count_characters(text) > type.precision) return false;
    batch.add_text(text);
    return true;
  }

  // For text that add() refused: why, and which setting or change would mend it.
  std::string cause(std::string_view text) const;
  std::string remedy(std::string_view text) const;

 private:
  bool add_typed(std::string_view text, RowBatch& batch) const;
  template <Kind NumberKind>
  bool add_number(std::string_view text, RowBatch& batch) const;
  bool add_date(std::string_view text, RowBatch& batch) const;
  bool add_any_spelling(std::string_view text, RowBatch& batch) const;
};

// Adds a number that fits `type`, a decimal, in the form that such a column gives its values.
inline void add_decimal_as(const ColumnType& type, DecimalValue number, RowBatch& batch) {
  if (number.is_wide()) {
    number.padding = static_cast<std::uint16_t>(std::max(type.scale - number.scale, 0));
  } else if (type.scale == 0) {
    return batch.add_integer(static_cast<std::int64_t>(number.units));
  }
  batch.add_decimal(number);
}

// True for 1.000 and 12.500, which half the world reads as whole numbers.
bool may_have_thousands_point(std::string_view text);

}  // namespace millrace
