#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/readers/events.h"

namespace millrace {

// A reply as a tree, in the terms of events.h. An XML attribute is a child whose name starts with
// @.
struct Element {
  bool is_value() const {
    return type != StartTag::Type::object && type != StartTag::Type::null &&
           form != StartTag::Form::empty_list;
  }
  // The first child of that name, or null.
  const Element* child(std::string_view child_name) const;
  // The same for equal trees.
  std::size_t digest() const;

  std::string name;
  std::string text;
  StartTag::Type type = StartTag::Type::object;
  StartTag::Form form = StartTag::Form::single;
  std::vector<Element> children;
};

// Empty unless the text is one of the usual ways to say yes or no, in any letter case.
std::optional<bool> truth_of(std::string_view text);

}  // namespace millrace
