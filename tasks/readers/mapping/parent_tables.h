#pragma once

#include <vector>

#include "tasks/readers/mapping/mapping_settings.h"
#include "tasks/readers/mapping/path.h"

namespace millrace {

// The tables that can be the parent of `table`; each row belongs to the nearest enclosing row of
// one of them. `rows` has every table's parsed path. Throws Error if `parent:` is wrong, or is
// needed and missing.
std::vector<std::size_t> parent_tables(std::size_t table,
                                       const std::vector<Named<TableSettings>>& tables,
                                       const std::vector<Path>& rows);

}  // namespace millrace
