#include "tasks/expression/node.h"

#include "tasks/expression/function.h"

namespace millrace::expression {

Node Node::constant(const Value& value, Type type, std::size_t offset) {
  Node node{.type = type, .offset = offset, .value = value};
  if (value.type() == Type::text) {
    node.buffer = value.as_text();
    node.value = Value::text({});
  }
  return node;
}

Value Node::call(std::span<const Value> slots) {
  if (function->arguments != Arguments::lazy) {
    bool any_null = false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      build_in(values[i], [&] { return arguments[i].evaluate(slots); });
      any_null = any_null || values[i].is_null();
    }
    if (any_null && function->arguments == Arguments::not_null) return {};
  }
  buffer.clear();
  return function->run(Call{*this, slots});
}

}  // namespace millrace::expression
