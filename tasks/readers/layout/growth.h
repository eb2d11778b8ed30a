#pragma once

#include <string>
#include <vector>

#include "tasks/readers/layout/layout.h"
#include "tasks/readers/reader.h"

namespace millrace {

// Which changes a file may bring to a layout.
enum class Drift { evolve, add, freeze };

inline std::vector<std::string> names_of(Drift /*drift*/) {
  return {"evolve", "add", "freeze"};
}

// Names what a survey added to `layout`, moves the values of elements that now repeat, and
// records it all. `before` is what the catalogue held. New tables and columns come into being when
// the target next prepares them. Throws BadData, before any change, if `drift` forbids one.
Growth grow_layout(Layout& layout, const std::vector<PathEntry>& before, Drift drift,
                   const std::string& file, Catalogue& catalogue);

// Where the children of an element keep to no one order, gives each a node for its place. A
// shredder needs those; grow_layout() adds them itself.
void add_order_nodes(Layout& layout);

void add_growth(Growth& growth, const Growth& more);

// Only names the tables and columns that a survey has added, for a layout in which no stored value
// has to move. Records nothing. Throws Error at a limit of the policy.
void name_layout(Layout& layout);

}  // namespace millrace
