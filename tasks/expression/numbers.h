// What operators and functions share about numbers. No argument is NULL.
#pragma once

#include <optional>
#include <string>

#include "tasks/expression/value.h"

namespace millrace::expression {

// Each has the wider type of its operands, but a quotient is never an integer. They throw Error
// on overflow and on division by zero.
Value add(const Value& a, const Value& b);
Value subtract(const Value& a, const Value& b);
Value multiply(const Value& a, const Value& b);
Value divide(const Value& a, const Value& b);
Value remainder(const Value& a, const Value& b);
Value negate(const Value& number);

// A number, or the number that text starts with (0 if none), rounded to `places` if given. A real
// counts as the shortest decimal that reads back as it.
Decimal to_decimal(const Value& value, std::optional<int> places,
                   Rounding rounding = Rounding::half_away);

// As TO_CHAR and || spell a value when no format is given.
void append_as_text(const Value& value, std::string& out);

}  // namespace millrace::expression
