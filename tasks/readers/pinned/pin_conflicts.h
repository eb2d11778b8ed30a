// What a layout file may not ask of tables that are already there.
#pragma once

#include <string_view>
#include <vector>

#include "tasks/readers/layout/layout.h"
#include "tasks/readers/pinned/layout_file.h"
#include "tasks/targets/table_edits.h"

namespace millrace {

// The Error for a line that cannot be applied. `why` ends with the remedy.
Error pin_conflict(const LayoutFile& file, const PinnedPath& pinned, std::string_view why);

// Throws pin_conflict() if the file would have rows become columns again, or would let a query that
// is right today give other rows. `nodes` is what pinned_nodes() gives.
void refuse_conflicts(const LayoutFile& file, const Layout& layout, const std::vector<int>& nodes,
                      TableEdits& edits);

// The link column of `node` that points to `target`; empty if there is none.
std::string link_to(const Layout& layout, int node, int target);
// Throws pin_conflict() unless each link that `pinned` has can be had by renaming a column.
void refuse_other_links(const LayoutFile& file, const PinnedPath& pinned, const Layout& layout,
                        int node, const std::vector<int>& nodes);

}  // namespace millrace
