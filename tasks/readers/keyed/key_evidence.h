// Tells a JSON object whose keys are data from one that has fields.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tasks/readers/keyed/key_rule.h"

namespace millrace {

// One key of an object, with what all its values have been.
struct Member {
  std::string key;
  bool holds_object = false;
  bool holds_list = false;
  bool holds_text = false;          // or a number; false for null
  std::vector<std::string> fields;  // the keys of those objects
};

struct KeyVerdict {
  KeyRule rule = KeyRule::all;
  std::set<std::string> fields;  // the keys that are no data
};

// Nothing if the keys are fields, or if there is no telling. `name` is the object's own key.
std::optional<KeyVerdict> judge_keys(const std::string& name, const std::vector<Member>& members);

}  // namespace millrace
