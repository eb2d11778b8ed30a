#include "tasks/readers/keyed/key_folding.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tasks/readers/layout/entry_paths.h"
#include "tasks/readers/layout/growth.h"
#include "tasks/targets/table_edits.h"

namespace millrace {
namespace {

// First each key becomes a table, as if it had started to repeat, and so does whatever is a table
// below any other key. Then all have the tables that `*` has, and their rows need only be copied.
class KeyFolding {
 public:
  KeyFolding(Layout& layout, int object, const std::vector<int>& keys, const KeyVerdict& verdict)
      : layout_(layout), any_key_(add_any_key(layout, object, verdict)) {
    for (const int key : keys) pair_up(key, any_key_);
    for (const auto& [old, heir] : heirs_) layout_[old].repeats = layout_[heir].repeats;
  }

  bool is_possible(std::size_t column_limit) const {
    std::set<int> columns;
    for (const auto& [old, heir] : heirs_) {
      const LayoutNode& node = layout_[old];
      // Where one key has had fields and another rows, neither form holds both.
      const bool is_torn =
          layout_[heir].any_key != kNoNode && node.any_key == kNoNode && !node.children.empty();
      if (is_torn || node.is_recurrence() || node.recursive) return false;
      if (!node.has_value) continue;
      if (node.entry.type != layout_[heir].entry.type) return false;
      columns.insert(heir);
    }
    return columns.size() < column_limit;
  }

  // After the layout has grown.
  std::vector<TableMerge> merges() const {
    std::map<int, TableMerge> by_owner;
    for (const auto& [old, heir] : heirs_) {
      const PathEntry& entry = layout_[old].entry;
      if (layout_[old].is_table()) by_owner[old] = merge_of(old, heir);
      if (!entry.column.empty())
        by_owner[layout_.owner(old)].columns.emplace_back(entry.column, layout_[heir].entry.column);
    }
    std::vector<TableMerge> merges;
    merges.reserve(by_owner.size());
    for (auto& [owner, merge] : by_owner) merges.push_back(std::move(merge));
    return merges;
  }

  // Without the nodes of the keys.
  std::vector<PathEntry> remaining_entries() const {
    std::vector<PathEntry> entries;
    std::map<int, int> places{{kNoNode, kNoNode}};
    for (int node = 0; node < layout_.size(); ++node) {
      if (heirs_.contains(node)) continue;
      places[node] = static_cast<int>(entries.size());
      entries.push_back(layout_[node].entry);
    }
    const auto renumber = [&](std::vector<int>& nodes) {
      std::erase_if(nodes, [&](int node) { return heirs_.contains(node); });
      for (int& node : nodes) node = places.at(node);
    };
    for (PathEntry& entry : entries) {
      entry.parent = places.at(entry.parent);
      entry.same_as = places.at(entry.same_as);
      renumber(entry.follows);
      for (std::vector<int>& columns : entry.header_lines) renumber(columns);
    }
    // No later field may take the name of a column that has gone.
    std::vector<std::string>& former = entries[places.at(key())].former_columns;
    for (const auto& [old, heir] : heirs_)
      std::ranges::copy(layout_[old].entry.former_columns, std::back_inserter(former));
    return entries;
  }

  const std::string& table() const { return layout_[any_key_].entry.rows_table; }

 private:
  int key() const { return layout_[any_key_].children[0]; }

  void pair_up(int old, int heir) {
    heirs_[old] = heir;
    layout_[heir].repeats |= layout_[old].repeats;
    if (layout_[old].has_value && !std::exchange(layout_[heir].has_value, true))
      layout_[heir].entry.type = layout_[old].entry.type;
    for (const int child : std::vector(layout_[old].children))
      pair_up(child, place_child(layout_, heir, PathEntry(layout_[child].entry)));
  }

  TableMerge merge_of(int old, int heir) const {
    const PathEntry& entry = layout_[old].entry;
    TableMerge merge{entry.rows_table, layout_[heir].entry.rows_table};
    for (const auto& [column, target] : entry.links) {
      if (target == layout_[layout_.owner(entry.parent)].entry.rows_table)
        merge.columns.emplace_back(column, kParentLink);
    }
    if (heir == any_key_) {
      merge.key_column = layout_[key()].entry.column;
      merge.key = entry.name;
    }
    return merge;
  }

  Layout& layout_;
  int any_key_;
  std::map<int, int> heirs_;  // each node at or below a key, with its like at or below `*`
};

}  // namespace

int add_any_key(Layout& layout, int object, const KeyVerdict& verdict) {
  for (const std::string& field : verdict.fields) place_child(layout, object, {.name = field});
  const int any_key =
      place_child(layout, object, {.name = std::string(kAnyKey), .space = space_for(verdict.rule)});
  layout[any_key].repeats = true;
  const int key =
      place_child(layout, any_key, {.name = std::string(kKeyAttribute), .attribute = true});
  layout[key].has_value = true;
  return any_key;
}

std::optional<Growth> fold_keys(Layout layout, int object, const std::vector<int>& keys,
                                const KeyVerdict& verdict, const std::string& file,
                                Catalogue& catalogue) {
  const std::vector<PathEntry> before = catalogue.paths();
  TableEdits edits = catalogue.edits();
  edits.ensure(LayoutTables(layout).specs);
  const KeyFolding folding(layout, object, keys, verdict);
  if (!folding.is_possible(catalogue.column_limit())) return std::nullopt;

  const Growth interim = grow_layout(layout, before, Drift::evolve, file, catalogue);
  edits.ensure(LayoutTables(layout).specs);
  const std::vector<TableMerge> merges = folding.merges();
  const std::vector<PathEntry> entries = folding.remaining_entries();
  catalogue.guard_views([&] {
    edits.merge_tables(merges);
    return LayoutTables(Layout(entries, nullptr)).specs;
  });
  edits.clear_paths();
  for (int node = 0; node < std::ssize(entries); ++node) catalogue.store(node, entries[node]);

  Growth growth;
  for (const TableMerge& merge : merges) {
    if (const std::int64_t rows = interim.moved_rows.of(merge.from))
      growth.moved_rows.add(merge.to, rows);
  }
  const LayoutChange& change = growth.changes.emplace_back(LayoutChange{
      layout[object].entry.path,
      "its keys are data: their values move to the new table " + folding.table(), true});
  catalogue.record_change(file, change.path, change.description);
  return growth;
}

}  // namespace millrace
