#include "tasks/expression/function.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tasks/expression/numbers.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace::expression {
namespace {

constexpr std::size_t kLongestFoldedText = 4096;

struct Refusal {
  std::string_view name;
  std::string_view advice;
};
constexpr std::string_view kAssign = "use it in a step of a session, or an assign task";
constexpr std::string_view kIfNull = "write IIF(ISNULL(a), b, a)";
constexpr auto kRefusals =
    std::to_array<Refusal>({{"SETVARIABLE", kAssign},
                            {"SETMAXVARIABLE", kAssign},
                            {"SETMINVARIABLE", kAssign},
                            {"SETCOUNTVARIABLE", kAssign},
                            {"NVL", kIfNull},
                            {"IFNULL", kIfNull},
                            {"SYSDATE", "write SYSDATE without brackets"},
                            {"SESSSTARTTIME", "write SESSSTARTTIME without brackets"}});

Value widen(const Call& call) {
  return call.node.type == Type::real ? Value::real(call[0].as_real())
                                      : Value::decimal(call[0].as_decimal());
}
constexpr Function kWiden{"", "n", Type::null, widen};

std::string_view how_to_convert(Type from, Type to) {
  if (to == Type::text) return "convert it with TO_CHAR";
  if (from == Type::text)
    return to == Type::date ? "convert it with TO_DATE"
                            : "convert it with TO_DECIMAL or TO_INTEGER";
  return to == Type::date ? "build one with TO_DATE or MAKE_DATE_TIME"
                          : "use ADD_TO_DATE, DATE_DIFF or GET_DATE_PART";
}

void check_argument(const Function& function, char letter, Node& argument) {
  const Type given = argument.type;
  if (letter == 'a' || given == Type::null || (letter == 'n' && is_number(given))) return;
  Type wanted = Type::decimal;
  if (letter == 't') wanted = Type::text;
  if (letter == 'd') wanted = Type::date;
  if (wanted == Type::text && is_number(given)) convert(argument, wanted);
  if (argument.type == wanted) return;
  throw CompileError(fmt::format("{} needs {} here, not {}; {}", function.name(), describe(wanted),
                                 describe(given), how_to_convert(given, wanted)),
                     argument.offset);
}

void check_arguments(Node& node) {
  const Function& function = *node.function;
  std::string letters(function.parameters);
  const std::size_t least = std::min(letters.find_first_of("|*"), letters.size());
  const bool repeats = letters.ends_with('*');
  std::erase_if(letters, [](char c) { return !is_letter(c); });
  const std::size_t given = node.arguments.size();
  if (given < least) {
    throw CompileError(fmt::format("too few arguments; write {}", function.usage), node.offset);
  }
  if (given > letters.size() && !repeats) {
    throw CompileError(fmt::format("too many arguments; write {}", function.usage),
                       node.arguments[letters.size()].offset);
  }
  for (std::size_t i = 0; i < given; ++i) {
    check_argument(function, letters[std::min(i, letters.size() - 1)], node.arguments[i]);
  }
}

Node folded(Node node) {
  const auto is_constant = [](const Node& n) { return n.kind == Node::Kind::constant; };
  if (node.function->varies || !std::ranges::all_of(node.arguments, is_constant)) return node;
  try {
    const Value value = node.evaluate({});
    if (value.type() != Type::text || value.as_text().size() <= kLongestFoldedText) {
      return Node::constant(value, node.type, node.offset);
    }
  } catch (const Error&) {
    // It is a row error only if a row gets here, as in IIF(bad, ERROR('...')).
  }
  std::string().swap(node.buffer);
  return node;
}

}  // namespace

std::int64_t Call::whole(std::size_t index, std::int64_t absent) const {
  if (index >= size() || (*this)[index].is_null()) return absent;
  const Value& number = (*this)[index];
  if (number.type() == Type::integer)
    return std::clamp(number.as_integer(), -kLargestWhole, kLargestWhole);
  if (compare(number, Value::integer(kLargestWhole)) > 0) return kLargestWhole;
  if (compare(number, Value::integer(-kLargestWhole)) < 0) return -kLargestWhole;
  return to_decimal(number, 0).to_integer().value_or(0);
}

void Call::append(std::string_view text) const {
  if (node.buffer.size() + text.size() > kMaxValueBytes) refuse_long_text();
  node.buffer += text;
}

void Call::append(std::string_view text, std::size_t times) const {
  std::string& buffer = node.buffer;
  const std::size_t start = buffer.size();
  const std::size_t length = text.size() * times;
  if (start + length > kMaxValueBytes) refuse_long_text();
  if (times > 0) buffer += text;
  while (buffer.size() < start + length)
    buffer.append(buffer, start, start + length - buffer.size());
}

void refuse_long_text() {
  throw Error(fmt::format("the text would be longer than {} MiB, the limit for one value",
                          kMaxValueBytes >> 20U));
}

const Function& find_function(std::string_view name, std::size_t offset) {
  std::vector<std::string> names;
  for (const auto table :
       {choice_functions(), conversion_functions(), date_functions(), encoding_functions(),
        financial_functions(), likeness_functions(), number_functions(), regex_functions(),
        scientific_functions(), text_functions()}) {
    for (const Function& function : table) {
      if (equal_ignoring_case(function.name(), name)) return function;
      names.emplace_back(function.name());
    }
  }
  for (const Refusal& refusal : kRefusals) {
    if (equal_ignoring_case(refusal.name, name)) {
      throw CompileError(
          fmt::format("{}() is not supported here; {}", refusal.name, refusal.advice), offset);
    }
  }
  if (name.starts_with(':')) {
    throw CompileError(
        "of the calls that start with a colon, there is only :LKP.name(), in the steps of a "
        "session",
        offset);
  }
  if (std::ranges::any_of(kAggregates,
                          [&](std::string_view each) { return equal_ignoring_case(each, name); })) {
    throw CompileError(fmt::format("{}() can only be used in the fields of an aggregator", name),
                       offset);
  }
  if (std::ranges::any_of(kWindowFunctions,
                          [&](std::string_view each) { return equal_ignoring_case(each, name); })) {
    throw CompileError(fmt::format("{}() can only be used in an expression step", name), offset);
  }
  std::ranges::sort(names);
  throw CompileError(
      fmt::format("there is no function {}; {}", in_quotes(name), suggestion(name, names)), offset);
}

Node make_call(const Function& function, std::vector<Node> arguments, std::size_t offset,
               Dialect dialect, const PowerCenterValues* powercenter) {
  Node node{.kind = Node::Kind::call,
            .type = function.result,
            .offset = offset,
            .function = &function,
            .dialect = dialect,
            .powercenter = powercenter,
            .arguments = std::move(arguments)};
  check_arguments(node);
  if (function.check != nullptr) function.check(node);
  node.values.resize(node.arguments.size());
  for (const Node& argument : node.arguments)
    node.height = std::max(node.height, argument.height + 1);
  return folded(std::move(node));
}

Node make_external(External external, Type result, std::vector<Node> arguments,
                   std::size_t offset) {
  static constexpr Function kExternal{
      "",
      "|a*",
      Type::null,
      [](const Call& call) {
        return (*static_cast<const External*>(call.node.compiled.get()))(call.node.values);
      },
      nullptr,
      Arguments::nullable,
      true};
  Node node = make_call(kExternal, std::move(arguments), offset);
  node.type = result;
  node.compiled = std::make_shared<const External>(std::move(external));
  return node;
}

void require_number(const Node& call, Node& argument) {
  check_argument(*call.function, 'n', argument);
}

Type common_type(Type so_far, const Node& node) {
  if (so_far == Type::null || node.type == Type::null || so_far == node.type ||
      (is_number(so_far) && is_number(node.type))) {
    return std::max(so_far, node.type);
  }
  const bool number_as_text = so_far == Type::text && is_number(node.type);
  throw CompileError(
      fmt::format("this is {}, but what it goes with is {}; {}{}", describe(node.type),
                  describe(so_far), how_to_convert(node.type, so_far),
                  number_as_text ? ", or the text with TO_DECIMAL" : ""),
      node.offset);
}

void convert(Node& node, Type type) {
  if (node.type == type || node.type == Type::null) return;
  Node wrapper{.kind = Node::Kind::call,
               .type = type,
               .offset = node.offset,
               .height = node.height,
               .function = type == Type::text ? &find_function("TO_CHAR", node.offset) : &kWiden};
  wrapper.arguments.push_back(std::move(node));
  wrapper.values.resize(1);
  node = folded(std::move(wrapper));
}

void widest_argument(Node& node) {
  for (const Node& argument : node.arguments) node.type = common_type(node.type, argument);
}

}  // namespace millrace::expression
