// Which table of a layout a CSV file or a sheet belongs to, and which column each of its headers
// is.
//
// A table remembers each header line that it has had. So a line that came before always goes where
// it went, and a new one is held against whole lines, however many columns the table has gathered.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tasks/readers/events.h"
#include "tasks/readers/layout/layout.h"

namespace millrace {

struct HeaderMatch {
  struct NewNode {
    int parent;
    std::string name;
    std::string header;
  };

  // True if the layout has the table, the columns and this line of them.
  bool is_in(const Layout& layout) const;
  // Gives the layout what it lacks of those. `add_node` returns the node that it has made.
  void add_to(Layout& layout, const TableHead& head,
              const std::function<int(const NewNode&)>& add_node);
  // Needs is_in().
  TableNames names(const Layout& layout) const;

  int root = kNoNode;        // kNoNode for a new table
  std::vector<int> columns;  // by header; kNoNode for a new column
};

// Throws BadData if nothing tells which of several like headers a column stands for.
HeaderMatch match_headers(const Layout& layout, const TableHead& head);

}  // namespace millrace
