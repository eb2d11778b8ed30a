#pragma once

#include <memory>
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

class Namer;

// Names what one survey after another adds to a layout, just as grow_layout() would, but looks only
// at the new nodes. It records nothing.
class Additions {
 public:
  // Borrows `layout`, which must be as grow_layout() has left it.
  Additions(Layout& layout, Drift drift, Catalogue& catalogue);
  Additions(const Additions&) = delete;
  Additions& operator=(const Additions&) = delete;
  ~Additions();

  // For a survey that has reshaped none of the `known` nodes. Throws BadData as grow_layout() does,
  // and LayoutOutgrown if a full table needs a continuation, in which earlier files have no rows.
  Growth name_from(int known);

 private:
  Layout& layout_;
  Drift drift_;
  int tables_;
  std::unique_ptr<Namer> namer_;
};

// Where the children of an element keep to no one order, gives each a node for its place. A
// shredder needs those; grow_layout() adds them itself. Looks at the nodes from `first` on.
void add_order_nodes(Layout& layout, int first = 0);

void add_growth(Growth& growth, const Growth& more);

// Only names the tables and columns that a survey has added, for a layout in which no stored value
// has to move. Records nothing. Throws Error at a limit of the policy.
void name_layout(Layout& layout);

}  // namespace millrace
