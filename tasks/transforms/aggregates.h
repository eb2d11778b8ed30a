// SUM, COUNT and their kin. They skip NULL, and give NULL for no values, except that COUNT gives 0.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tasks/expression/value.h"

namespace millrace {

// In the order of expression::kAggregates.
enum class Aggregate {
  sum,
  count,
  average,
  least,
  greatest,
  first,
  last,
  any,
  variance,
  deviation,
  median,
  percentile
};

// These need all values of a group, and so Percentiles in place of an Accumulator.
constexpr bool is_percentile(Aggregate function) {
  return function >= Aggregate::median;
}

std::optional<Aggregate> find_aggregate(std::string_view name);
// Empty if the function does not take such values.
std::optional<expression::Type> result_type(Aggregate function, expression::Type values);

// One function's state for one group. Nothing is lost by the order of the values, and overflow
// shows only in result(), so that it is the group's error and no single row's.
class Accumulator {
 public:
  Accumulator() = default;
  Accumulator(const Accumulator& other) { *this = other; }
  Accumulator(Accumulator&&) = default;
  Accumulator& operator=(const Accumulator& other);
  Accumulator& operator=(Accumulator&&) = default;
  ~Accumulator() = default;

  void add(Aggregate function, const expression::Value& value);
  // Borrows this object's text. Throws Error.
  expression::Value result(Aggregate function, expression::Type type) const;
  // The memory that it takes outside itself.
  std::size_t further_bytes() const { return rare_ ? sizeof(Rare) + rare_->text.capacity() : 0; }

 private:
  // What counts and sums do without is kept apart, so that each fits a line of the processor's
  // cache.
  struct Rare {
    std::string text;
    double mean = 0;
    double squares = 0;  // of the differences from the mean
    bool overflowed = false;
  };

  Rare& rare();
  expression::Value held() const {
    return value_.type() == expression::Type::text ? expression::Value::text(rare_->text) : value_;
  }
  void hold(const expression::Value& value);
  void add_to_sum(const expression::Value& value);

  std::int64_t count_ = 0;
  std::unique_ptr<Rare> rare_;
  expression::Value value_;
};

}  // namespace millrace
