#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "tasks/readers/draft/name_meaning.h"
#include "tasks/rows/table_spec.h"

namespace millrace {

// The type for a column, from its name and the values in the samples.
//
// Digits alone do not make a number: the next id, postcode or card number may start with a zero or
// have a letter in it. So a column is a number only if something shows it to be a quantity. A wrong
// guess of text costs a cast in a query, while a wrong guess of a number stops a file.
class TypeGuess {
 public:
  // `is_json_number`: it was written without quotes.
  void add(std::string_view value, bool is_json_number = false);
  bool has_values() const { return any_; }
  int whole_digits() const { return static_cast<int>(most_digits_); }

  // `name` is in snake case. A decimal has no bounds, since samples do not show the most digits.
  ColumnType type(std::string_view name) const;
  // True if that type is a number whose values were all whole. They could be codes after all, so a
  // later value must not lose leading zeros.
  bool may_be_code(const ColumnType& type) const {
    return (type.kind == Kind::integer || type.kind == Kind::decimal) && !has_fraction_;
  }

 private:
  void add_number(std::string_view value, bool is_json_number);
  bool is_quantity(NameMeaning meaning) const;

  bool any_ = false;
  bool boolean_ = true;
  bool number_ = true;
  bool date_ = true;
  bool timestamp_ = true;

  // Of the numbers:
  bool all_json_numbers_ = true;
  bool has_fraction_ = false;
  bool has_negative_ = false;
  bool ascends_ = true;  // each is above the one before, as in a counter
  std::int64_t last_ = -1;
  std::size_t fewest_digits_ = std::numeric_limits<std::size_t>::max();  // before the point
  std::size_t most_digits_ = 0;
};

}  // namespace millrace
