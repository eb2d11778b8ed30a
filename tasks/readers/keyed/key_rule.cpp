#include "tasks/readers/keyed/key_rule.h"

#include <algorithm>
#include <array>

#include "tasks/system/text.h"

namespace millrace {

bool is_row_key(KeyRule rule, std::string_view key, bool holds_object) {
  return rule == KeyRule::all || (rule == KeyRule::objects && holds_object) ||
         std::ranges::any_of(key, [](char c) { return is_digit(c) || c == '@'; });
}

std::string space_for(KeyRule rule) {
  return "keys:" + names_of(rule)[static_cast<std::size_t>(rule)];
}

std::optional<KeyRule> key_rule_of(const PathEntry& entry) {
  if (entry.name != kAnyKey) return std::nullopt;
  static const std::array kSpaces{space_for(KeyRule::all), space_for(KeyRule::objects),
                                  space_for(KeyRule::numbered)};
  for (std::size_t rule = 0; rule < kSpaces.size(); ++rule) {
    if (entry.space == kSpaces[rule]) return static_cast<KeyRule>(rule);
  }
  return std::nullopt;
}

}  // namespace millrace
