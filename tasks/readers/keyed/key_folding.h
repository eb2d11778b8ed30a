// Makes an object a table by its keys, after earlier files have given some of them columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/readers/keyed/key_evidence.h"
#include "tasks/readers/layout/layout.h"
#include "tasks/readers/reader.h"

namespace millrace {

// Gives `object` its `*` child, with the key, and a node for each of the fields. Returns that
// child.
int add_any_key(Layout& layout, int object, const KeyVerdict& verdict);

// Moves what is stored below the `keys` of `object` into rows of a new `*` table, and takes those
// nodes out of the catalogue. `layout` is what the catalogue has now.
//
// Returns nothing, having changed nothing, if one set of tables cannot hold what the keys have.
// Throws BadData if a user's view needs their columns.
std::optional<Growth> fold_keys(Layout layout, int object, const std::vector<int>& keys,
                                const KeyVerdict& verdict, const std::string& file,
                                Catalogue& catalogue);

}  // namespace millrace
