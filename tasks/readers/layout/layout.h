// The tree of every path that a database has been given, with the table and column of each.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "tasks/readers/layout/header_index.h"
#include "tasks/readers/layout/policy.h"
#include "tasks/readers/name_map.h"
#include "tasks/readers/xsd/schema.h"
#include "tasks/targets/catalogue.h"

namespace millrace {

inline constexpr int kNoNode = PathEntry::kNone;

inline const std::string kParentLink = "_parent_id";

// Of an element's children, only so many are held to one order.
inline constexpr std::size_t kOrderedSiblings = 256;

struct LayoutNode {
  PathEntry entry;

  // What the data has shown. A survey sets these first; the entry follows when the layout grows.
  bool repeats = false;
  bool has_value = false;
  bool recursive = false;  // a descendant is the same as this node
  // In a column of Kind::any: the narrowest kind that holds every value so far, if there was one.
  Kind value_kind = Kind::any;

  std::vector<int> children;
  NameMap<std::vector<int>> children_by_name;
  std::size_t sibling_index = 0;
  bool has_namesake_above = false;
  const ContentModel* model = nullptr;  // if a schema declares it

  // By sibling index: those that `entry.follows` puts before it, directly or through others.
  std::bitset<kOrderedSiblings> predecessors;
  int any_key = kNoNode;     // its child `*`, if it is an object whose keys are data
  int order_node = kNoNode;  // the made-up attribute that has its place among all its siblings

  bool is_table() const { return !entry.rows_table.empty(); }
  bool is_recurrence() const { return entry.same_as != kNoNode; }
};

// Nodes are named by their index in the catalogue. kNoNode is the parent of the roots.
class Layout {
 public:
  // Borrows `schema`, which may be null, and `policy`.
  Layout(const std::vector<PathEntry>& entries, const Schema* schema,
         const LayoutPolicy& policy = file_policy());

  const LayoutPolicy& policy() const { return *policy_; }

  int size() const { return static_cast<int>(nodes_.size()) - 1; }
  const LayoutNode& operator[](int node) const { return nodes_[node + 1]; }
  LayoutNode& operator[](int node) { return nodes_[node + 1]; }

  // Invalidates references to nodes.
  int add(PathEntry entry);
  // For a node that has none yet. Unlike a change of its entry, this keeps headers() up to date.
  void set_header(int node, std::string header);
  const HeaderIndex& headers() const { return headers_; }

  // The nearest node at or above `node` that has a table.
  int owner(int node) const;
  // What the schema says of a child of `parent`, if anything.
  const Declaration* declaration(int parent, std::string_view name, bool attribute) const;
  // The `_via` of the rows that recur at `node`: its path from the ancestor that it repeats.
  std::string via(int node) const;
  // The node whose table gets the occurrences of a table node or a recurrence.
  int row_node(int node) const;
  // The ancestor that a link column of `node` points to. Without any recorded link, `_parent_id`
  // points to the nearest one that has a table.
  int link_target(int node, const std::string& column) const;
  // Notes that `node` has come after its sibling `earlier`.
  void add_predecessor(int node, int earlier);

 private:
  void index_header(int node);

  const LayoutPolicy* policy_;
  std::vector<LayoutNode> nodes_;
  HeaderIndex headers_;
};

// A layout's tables, and the place of each node in them.
struct LayoutTables {
  explicit LayoutTables(const Layout& layout);

  // The tables that one node's rows are spread over: one, unless it has very many columns.
  struct Group {
    std::vector<std::size_t> tables;
    // Nodes, in the order of those tables' columns; kNoNode for `_via` and for links.
    std::vector<int> columns;
  };
  // Where the rows of a table node or a recurrence point.
  struct Links {
    int parent = kNoNode;
    std::vector<std::pair<std::size_t, int>> further;  // each slot with its target
  };

  std::vector<TableSpec> specs;
  std::vector<Group> groups;       // by node
  std::vector<std::size_t> slots;  // by node: its index in its owner's Group::columns
  std::vector<Links> links;        // by node

 private:
  void add_links(const Layout& layout, int node, std::vector<std::vector<int>>& columns);
  void assign_slots(const std::vector<std::vector<int>>& columns);
};

}  // namespace millrace
