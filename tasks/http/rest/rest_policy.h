// The names, keys and limits of a service's tables.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "tasks/http/replies/element.h"
#include "tasks/http/rest/rest_settings.h"
#include "tasks/readers/layout/layout.h"

namespace millrace {

// The columns that identify a table's rows. They are its first, and are there before any record is.
struct KeyColumns {
  struct Inherited {
    std::size_t column;
    std::size_t parent_column;
  };

  // True if the database would take the name for one of the inherited columns.
  bool inherits(const std::string& name) const;

  std::vector<std::string> names;
  std::vector<Inherited> inherited;  // the keys of its ancestors, as `issues_id`
  std::vector<std::size_t> own;      // each is filled by the first field that has its name
};

// The same for records that have the same values in the fields that fill the columns of `key`. A
// record that lacks one of them is known by all its content.
std::size_t key_digest(const Element& record, const std::vector<std::string>& key);

// For a layout whose node i is the root of endpoint i, and whose other nodes are named as in
// record_events.h. The list `journals` of `issues` is the table `issues__journals`, the value at
// `project` and `id` is the column `project_id`, and a name that is taken gets `_2`.
class RestPolicy final : public LayoutPolicy {
 public:
  // Borrows the settings. No list gets a name in `stored_tables`, which may be another step's.
  RestPolicy(const RestSettings& settings, TakenNames stored_tables)
      : settings_(settings), stored_tables_(std::move(stored_tables)) {}

  bool keeps_json_types() const override { return true; }
  // Each path is a table or a column, and those have their own limits.
  int max_paths() const override { return std::numeric_limits<int>::max(); }
  std::string name_table(const Layout& layout, int node, TakenNames& taken) const override;
  std::string name_column(const Layout& layout, int node, int owner,
                          TakenNames& taken) const override;

  bool was_stored(const std::string& table) const { return stored_tables_.contains(table); }
  // The table node that `_parent_id` of this one points into, or kNoNode.
  int parent_of(const Layout& layout, int node) const;
  // Throws Error if the table has a key and its parent has none.
  KeyColumns key_of(const Layout& layout, int node) const;

 private:
  std::vector<std::string> declared_key(const Layout& layout, int node) const;

  const RestSettings& settings_;
  TakenNames stored_tables_;
};

}  // namespace millrace
