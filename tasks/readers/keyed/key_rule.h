// JSON objects whose keys are data, such as ids or dates.
//
// Such an object's node has a child `*`, which is a table with a row for each key. The key is that
// child's attribute `key`. The object's other children are its real fields.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/targets/catalogue.h"

namespace millrace {

inline constexpr std::string_view kAnyKey = "*";
inline constexpr std::string_view kKeyAttribute = "key";

// Which keys are rows, among those that the layout does not have as fields. The others become
// fields, so that a `total` that turns up among dates is not added to them.
enum class KeyRule {
  all,
  objects,   // as `numbered`, and any key whose value is an object
  numbered,  // those with a digit or an @
};

inline std::vector<std::string> names_of(KeyRule /*rule*/) {
  return {"all", "objects", "numbered"};
}

bool is_row_key(KeyRule rule, std::string_view key, bool holds_object);

// The `space` of a `*` entry, which is where the catalogue keeps its rule.
std::string space_for(KeyRule rule);
// Nothing for any other entry.
std::optional<KeyRule> key_rule_of(const PathEntry& entry);

}  // namespace millrace
