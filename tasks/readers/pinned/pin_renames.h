// Gives stored tables and columns the names that a layout file has for them.
#pragma once

#include <vector>

#include "tasks/interface/outcome.h"
#include "tasks/readers/layout/layout.h"
#include "tasks/readers/pinned/layout_file.h"

namespace millrace {

// Changes the database and `layout`, whose entries the caller then stores. `nodes` is what
// pinned_nodes() gives. Throws pin_conflict() for a name that is not to be had, even if its table
// or column is yet to be made.
std::vector<LayoutChange> rename_as_pinned(const LayoutFile& file, const std::vector<int>& nodes,
                                           Layout& layout, Catalogue& catalogue);

}  // namespace millrace
