#include "tasks/transforms/aggregates.h"

#include <cmath>

#include "tasks/expression/function.h"
#include "tasks/expression/numbers.h"
#include "tasks/system/text.h"

namespace millrace {

using expression::Type;
using expression::Value;

std::optional<Aggregate> find_aggregate(std::string_view name) {
  for (std::size_t i = 0; i < expression::kAggregates.size(); ++i) {
    if (equal_ignoring_case(expression::kAggregates.at(i), name)) return static_cast<Aggregate>(i);
  }
  return std::nullopt;
}

std::optional<Type> result_type(Aggregate function, Type values) {
  if (function == Aggregate::count) return Type::integer;
  if (function >= Aggregate::least && function <= Aggregate::any) return values;
  if (!is_number(values)) return std::nullopt;
  if (function == Aggregate::sum) return values;
  return function == Aggregate::average || is_percentile(function) ? std::max(values, Type::decimal)
                                                                   : Type::real;
}

Accumulator& Accumulator::operator=(const Accumulator& other) {
  if (this == &other) return *this;
  count_ = other.count_;
  rare_ = other.rare_ ? std::make_unique<Rare>(*other.rare_) : nullptr;
  value_ = other.value_;
  return *this;
}

Accumulator::Rare& Accumulator::rare() {
  if (!rare_) rare_ = std::make_unique<Rare>();
  return *rare_;
}

void Accumulator::hold(const Value& value) {
  value_ = value;
  if (value.type() == Type::text) rare().text = value.as_text();
}

// Integers are summed as decimals, so that only the total has to fit.
void Accumulator::add_to_sum(const Value& value) {
  const bool is_exact = value.type() != Type::real && value_.type() != Type::real;
  try {
    if (is_exact) {
      const expression::Decimal sum =
          count_ == 1 ? value.as_decimal() : value_.as_decimal() + value.as_decimal();
      expression::build_in(value_, [&] { return Value::decimal(sum); });
    } else {
      value_ = count_ == 1 ? value : expression::add(value_, value);
    }
  } catch (const Error&) {
    rare().overflowed = true;
  }
}

void Accumulator::add(Aggregate function, const Value& value) {
  if (value.is_null()) return;
  ++count_;
  switch (function) {
    case Aggregate::count:
    case Aggregate::median:
    case Aggregate::percentile:
      break;
    case Aggregate::sum:
    case Aggregate::average:
      return add_to_sum(value);
    case Aggregate::least:
    case Aggregate::greatest:
      if (count_ == 1 || compare(value, held()) == (function == Aggregate::least ? -1 : 1))
        hold(value);
      break;
    case Aggregate::any:
    case Aggregate::first:
    case Aggregate::last:
      if (count_ == 1 || function == Aggregate::last) hold(value);
      break;
    case Aggregate::variance:
    case Aggregate::deviation: {
      // Welford's method, which does not subtract two large sums.
      Rare& state = rare();
      const double difference = value.as_real() - state.mean;
      state.mean += difference / static_cast<double>(count_);
      state.squares += difference * (value.as_real() - state.mean);
    }
  }
}

Value Accumulator::result(Aggregate function, Type type) const {
  if (function == Aggregate::count) return Value::integer(count_);
  if (count_ == 0) return {};
  if (rare_ && rare_->overflowed)
    throw Error("a sum is too large for its type; ROUND the values, or use TO_FLOAT");
  if (function == Aggregate::average) return expression::divide(value_, Value::integer(count_));
  if (function == Aggregate::sum && type == Type::integer) {
    if (const auto whole = value_.as_decimal().to_integer()) return Value::integer(*whole);
    throw Error("a sum is beyond 64 bits; sum the values with TO_DECIMAL");
  }
  if (function < Aggregate::variance) return held();
  const double variance = count_ > 1 ? rare_->squares / static_cast<double>(count_ - 1) : 0;
  return Value::real(function == Aggregate::variance ? variance : std::sqrt(variance));
}

}  // namespace millrace
