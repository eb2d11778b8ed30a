#include <array>
#include <functional>

#include "tasks/expression/function.h"
#include "tasks/expression/numbers.h"

namespace millrace::expression {
namespace {

template <Value (*Operation)(const Value&, const Value&)>
Value arithmetic(const Call& call) {
  return Operation(call[0], call[1]);
}

template <typename Holds>
Value comparison(const Call& call) {
  return Value::boolean(Holds()(compare(call[0], call[1]), 0));
}

void check_comparable(Node& node) {
  common_type(node.arguments[0].type, node.arguments[1]);
}

// AND is decided by the first false operand, and OR by the first true one.
template <bool Deciding>
Value connective(const Call& call) {
  bool unknown = false;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value operand = call.evaluate(i);
    if (operand.is_null()) {
      unknown = true;
    } else if (operand.is_true() == Deciding) {
      return Value::boolean(Deciding);
    }
  }
  return unknown ? Value() : Value::boolean(!Deciding);
}

Value minus(const Call& call) {
  return negate(call[0]);
}
Value plus(const Call& call) {
  return call[0];
}
Value logical_not(const Call& call) {
  return Value::boolean(!call[0].is_true());
}

constexpr auto kOperators = std::to_array<Function>({
    {"-", "n", Type::integer, minus, widest_argument},
    {"+", "n", Type::integer, plus, widest_argument},
    {"NOT", "n", Type::integer, logical_not},
    {"*", "nn", Type::integer, arithmetic<multiply>, widest_argument},
    {"/", "nn", Type::decimal, arithmetic<divide>, widest_argument},
    {"%", "nn", Type::integer, arithmetic<remainder>, widest_argument},
    {"+", "nn", Type::integer, arithmetic<add>, widest_argument},
    {"-", "nn", Type::integer, arithmetic<subtract>, widest_argument},
    {"||", "aa*", Type::text, concatenate, all_as_text, Arguments::nullable},
    {"<", "aa", Type::integer, comparison<std::less<>>, check_comparable},
    {"<=", "aa", Type::integer, comparison<std::less_equal<>>, check_comparable},
    {">", "aa", Type::integer, comparison<std::greater<>>, check_comparable},
    {">=", "aa", Type::integer, comparison<std::greater_equal<>>, check_comparable},
    {"=", "aa", Type::integer, comparison<std::equal_to<>>, check_comparable},
    {"<>", "aa", Type::integer, comparison<std::not_equal_to<>>, check_comparable},
    {"!=", "aa", Type::integer, comparison<std::not_equal_to<>>, check_comparable},
    {"^=", "aa", Type::integer, comparison<std::not_equal_to<>>, check_comparable},
    {"AND", "nn*", Type::integer, connective<false>, nullptr, Arguments::lazy},
    {"OR", "nn*", Type::integer, connective<true>, nullptr, Arguments::lazy},
});

}  // namespace

Value concatenate(const Call& call) {
  bool all_null = true;
  for (std::size_t i = 0; i < call.size(); ++i) {
    all_null = all_null && call[i].is_null();
    call.append(call.text(i));
  }
  return all_null ? Value() : call.result();
}

void all_as_text(Node& node) {
  for (Node& argument : node.arguments) convert(argument, Type::text);
}

std::span<const Function> operators() {
  return kOperators;
}

}  // namespace millrace::expression
