// Brings a database's automatic tables in line with a layout file, and holds them to it.
#pragma once

#include <vector>

#include "tasks/readers/layout/layout.h"
#include "tasks/readers/pinned/layout_file.h"
#include "tasks/readers/reader.h"

namespace millrace {

// For each path of the file, its node in `layout`, or kNoNode.
std::vector<int> pinned_nodes(const LayoutFile& file, const Layout& layout);

// True if the file is only remembered, and the database has had another for its paths since.
bool is_superseded(const LayoutFile& file, Catalogue& catalogue);
// True if pin_layout() has nothing to do. `layout` is what the catalogue has.
bool is_pinned(const LayoutFile& file, const Layout& layout, Catalogue& catalogue);

// Renames, converts, moves and adds what the file asks for. Paths that it lacks stay as they are.
// `schema` may be null. Throws Error, with the line and the remedy, if a change would lose a value
// or give a query other rows; the transaction must then be rolled back.
Growth pin_layout(const LayoutFile& file, const Schema* schema, Catalogue& catalogue);

// Throws BadData if a survey has found that an element repeats which the file does not make a
// table.
void refuse_unpinned_repeats(const LayoutFile& file, const Layout& surveyed);

}  // namespace millrace
