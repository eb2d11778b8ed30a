// Spells a node's path, and finds the node of one layout in another.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/layout/layout.h"

namespace millrace {

// The last step of an entry's path: `name`, `@name`, `{namespace}name`, `'odd name'` or `*`.
std::string step_of(const PathEntry& entry);
// The steps of a path, as entries that have only a name, a space and `attribute`. Throws Error.
std::vector<PathEntry> steps_in(std::string_view path);

// The child of `parent` that is the same element as `like`, and recurs `same_as`; or kNoNode.
int find_child(const Layout& layout, int parent, const PathEntry& like, int same_as = kNoNode);
// The same, but one that is missing is added, with no table or column.
int place_child(Layout& layout, int parent, const PathEntry& like, int same_as = kNoNode);

}  // namespace millrace
