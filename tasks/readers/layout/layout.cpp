#include "tasks/readers/layout/layout.h"

#include <algorithm>
#include <map>

#include "tasks/readers/keyed/key_rule.h"
#include "tasks/readers/layout/namespaces.h"

namespace millrace {
namespace {

ColumnSpec column_of(const LayoutNode& node) {
  ColumnSpec column{node.entry.column, node.entry.type};
  if (column.type.kind == Kind::any)
    column.read_as = node.value_kind == Kind::any ? Kind::text : node.value_kind;
  return column;
}

}  // namespace

Layout::Layout(const std::vector<PathEntry>& entries, const Schema* schema,
               const LayoutPolicy& policy)
    : policy_(&policy), nodes_(1) {
  if (schema != nullptr) nodes_[0].model = &schema->document();
  for (const PathEntry& entry : entries) add(entry);
  for (int node = 0; node < size(); ++node) {
    for (const int earlier : (*this)[node].entry.follows) add_predecessor(node, earlier);
  }
}

int Layout::add(PathEntry entry) {
  const int index = size();
  LayoutNode node{.repeats = !entry.rows_table.empty(), .has_value = !entry.column.empty()};
  if (const Declaration* declared = declaration(entry.parent, entry.name, entry.attribute)) {
    node.model = declared->content;
  }
  for (int above = entry.parent; above != kNoNode; above = (*this)[above].entry.parent) {
    node.has_namesake_above |= (*this)[above].entry.name == entry.name;
  }
  if (entry.same_as != kNoNode) (*this)[entry.same_as].recursive = true;

  LayoutNode& parent = (*this)[entry.parent];
  if (entry.space == kOrderSpace) parent.order_node = index;
  if (key_rule_of(entry)) parent.any_key = index;
  node.sibling_index = parent.children.size();
  parent.children.push_back(index);
  parent.children_by_name[entry.name].push_back(index);
  node.entry = std::move(entry);
  nodes_.push_back(std::move(node));
  index_header(index);
  return index;
}

void Layout::set_header(int node, std::string header) {
  if (header.empty()) return;
  (*this)[node].entry.header = std::move(header);
  index_header(node);
}

void Layout::index_header(int node) {
  const PathEntry& entry = (*this)[node].entry;
  const PathEntry& parent = (*this)[entry.parent].entry;
  if (parent.parent == kNoNode && parent.space == kJsonSpace) headers_.add(node, entry);
}

int Layout::owner(int node) const {
  while (node != kNoNode && !(*this)[node].is_table()) node = (*this)[node].entry.parent;
  return node;
}

const Declaration* Layout::declaration(int parent, std::string_view name, bool attribute) const {
  const ContentModel* model = (*this)[parent].model;
  return model != nullptr ? model->find(name, attribute) : nullptr;
}

std::string Layout::via(int node) const {
  const PathEntry& entry = (*this)[node].entry;
  return entry.path.substr((*this)[entry.same_as].entry.path.size() + 1);
}

int Layout::row_node(int node) const {
  return (*this)[node].is_recurrence() ? (*this)[node].entry.same_as : node;
}

int Layout::link_target(int node, const std::string& column) const {
  const PathEntry& entry = (*this)[node].entry;
  const auto link = entry.links.find(column);
  int target = owner(entry.parent);
  while (link != entry.links.end() && target != kNoNode &&
         (*this)[target].entry.rows_table != link->second)
    target = owner((*this)[target].entry.parent);
  return target != kNoNode ? target : owner(entry.parent);
}

void Layout::add_predecessor(int node, int earlier) {
  const std::size_t index = (*this)[node].sibling_index;
  std::bitset<kOrderedSiblings> before = (*this)[earlier].predecessors;
  if ((*this)[earlier].sibling_index < kOrderedSiblings) before.set((*this)[earlier].sibling_index);
  (*this)[node].predecessors |= before;
  if (index >= kOrderedSiblings) return;
  for (const int sibling : (*this)[(*this)[node].entry.parent].children) {
    if ((*this)[sibling].predecessors[index]) (*this)[sibling].predecessors |= before;
  }
}

LayoutTables::LayoutTables(const Layout& layout)
    : groups(static_cast<std::size_t>(layout.size())), slots(groups.size()), links(groups.size()) {
  std::map<std::pair<int, std::string>, std::size_t> by_name;  // with the owner
  std::vector<std::vector<int>> columns;                       // by table
  const auto table_named = [&](const std::string& name, int owner) {
    const auto [found, added] = by_name.emplace(std::pair(owner, name), specs.size());
    if (added) {
      const std::string& main = layout[owner].entry.rows_table;
      specs.push_back({.name = name, .continues = name == main ? "" : main});
      columns.emplace_back();
      groups[static_cast<std::size_t>(owner)].tables.push_back(found->second);
    }
    return found->second;
  };

  for (int node = 0; node < layout.size(); ++node) {
    const PathEntry& entry = layout[node].entry;
    if (layout[node].is_table()) {
      const std::size_t table = table_named(entry.rows_table, node);
      if (layout[node].recursive) {
        specs[table].columns.push_back({"_via", {}});
        columns[table].push_back(kNoNode);
      }
    }
    add_links(layout, node, columns);
    if (!entry.column.empty()) {
      const std::size_t table = table_named(entry.table, layout.owner(node));
      specs[table].columns.push_back(column_of(layout[node]));
      columns[table].push_back(node);
    }
  }

  assign_slots(columns);
}

// Links are in the first table of their group, so a link's slot is its place among that table's
// columns.
void LayoutTables::add_links(const Layout& layout, int node,
                             std::vector<std::vector<int>>& columns) {
  const int rows = layout.row_node(node);
  if (!layout[rows].is_table() || layout[node].entry.parent == kNoNode) return;
  const std::size_t table = groups[static_cast<std::size_t>(rows)].tables[0];
  TableSpec& spec = specs[table];
  Links& own = links[static_cast<std::size_t>(node)];
  own.parent = layout.link_target(node, kParentLink);
  const std::string& parent = layout[own.parent].entry.rows_table;
  if (std::ranges::count(spec.parents, parent) == 0) spec.parents.push_back(parent);

  for (const auto& [column, target] : layout[node].entry.links) {
    if (column == kParentLink) continue;
    const auto slot = static_cast<std::size_t>(
        std::ranges::find(spec.columns, column, &ColumnSpec::name) - spec.columns.begin());
    own.further.emplace_back(slot, layout.link_target(node, column));
    if (slot < spec.columns.size()) continue;
    spec.columns.push_back({.name = column, .type = {Kind::integer}, .links_to = target});
    columns[table].push_back(kNoNode);
  }
}

void LayoutTables::assign_slots(const std::vector<std::vector<int>>& columns) {
  for (Group& group : groups) {
    for (const std::size_t table : group.tables) {
      for (const int node : columns[table]) {
        if (node != kNoNode) slots[static_cast<std::size_t>(node)] = group.columns.size();
        group.columns.push_back(node);
      }
    }
  }
}

}  // namespace millrace
