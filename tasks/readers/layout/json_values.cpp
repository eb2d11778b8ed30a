#include "tasks/readers/layout/json_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "tasks/system/parsing.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

void add_json_number(std::string_view text, RowBatch& row) {
  if (const auto whole = parse_number(text)) return row.add_integer(*whole);
  double real = 0;
  if (text.find_first_of(".eE") != std::string_view::npos &&
      std::from_chars(text.begin(), text.end(), real).ec == std::errc() &&
      significant_digits(fmt::format("{}", real)) == significant_digits(text)) {
    return row.add_real(real);
  }
  row.add_text(text);
  row.mean(Kind::decimal);
}

Kind narrowest_kind(StartTag::Type type, std::string_view text) {
  if (type == StartTag::Type::boolean) return Kind::boolean;
  if (type != StartTag::Type::number) return Kind::text;
  return parse_number(text) ? Kind::integer : Kind::decimal;
}

}  // namespace

void add_json_value(StartTag::Type type, std::string_view text, RowBatch& row) {
  if (type == StartTag::Type::number) return add_json_number(text, row);
  if (type != StartTag::Type::boolean) return row.add_text(text);
  row.add_integer(text == "true" ? 1 : 0);
  row.mean(Kind::boolean);
}

Kind widened_for(Kind so_far, StartTag::Type type, std::string_view text) {
  static constexpr std::array kNarrowToWide{Kind::any, Kind::boolean, Kind::integer, Kind::decimal,
                                            Kind::text};
  return *std::max(std::ranges::find(kNarrowToWide, so_far),
                   std::ranges::find(kNarrowToWide, narrowest_kind(type, text)));
}

}  // namespace millrace
