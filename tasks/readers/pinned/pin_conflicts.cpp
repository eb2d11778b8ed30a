#include "tasks/readers/pinned/pin_conflicts.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/keyed/key_rule.h"
#include "tasks/readers/layout/entry_paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::string_view kOrRebuild = "or rebuild into a new database with this file";

class ConflictSearch {
 public:
  ConflictSearch(const LayoutFile& file, const Layout& layout, const std::vector<int>& nodes,
                 TableEdits& edits)
      : file_(file), layout_(layout), nodes_(nodes), edits_(edits) {}

  void run() {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const PinnedPath& pinned = file_.paths[index];
      if (nodes_[index] == kNoNode) {
        check_new_field(pinned);
        continue;
      }
      const LayoutNode& node = layout_[nodes_[index]];
      check_rows(pinned, node);
      check_type(pinned, node.entry);
      check_headers(pinned, node.entry);
    }
  }

 private:
  [[noreturn]] void refuse(const PinnedPath& pinned, const std::string& why) const {
    throw pin_conflict(file_, pinned, fmt::format("{}, {}", why, kOrRebuild));
  }

  void check_rows(const PinnedPath& pinned, const LayoutNode& node) const {
    if (node.is_table() && pinned.entry.rows_table.empty()) {
      refuse(pinned, fmt::format("{0} is the table {1} in the database, and rows cannot become "
                                 "columns again; give it `table: {1}`",
                                 node.entry.path, node.entry.rows_table));
    }
    if (const auto rule = key_rule_of(node.entry);
        pinned.has_rule && node.entry.space != pinned.entry.space) {
      refuse(pinned, fmt::format("the database has chosen its rows by `keys: {}`; write that",
                                 names_of(*rule)[static_cast<std::size_t>(*rule)]));
    }
    if (pinned.has_fields && node.any_key != kNoNode &&
        std::ranges::count(nodes_, node.any_key) == 0) {
      const PathEntry& rows = layout_[node.any_key].entry;
      refuse(pinned, fmt::format("the keys of {} are rows of {} in the database, and cannot become "
                                 "columns again; add the line `{}: {{table: {}}}`",
                                 node.entry.path, rows.rows_table, rows.path, rows.rows_table));
    }
  }

  // Its earlier values would stay in the rows, and its later ones go elsewhere.
  void check_new_field(const PinnedPath& pinned) {
    const int object = pinned.entry.parent != kNoNode ? nodes_[pinned.entry.parent] : kNoNode;
    const int rows = layout_[object].any_key;
    if (rows == kNoNode) return;
    const int key =
        find_child(layout_, rows, {.name = std::string(kKeyAttribute), .attribute = true});
    const PathEntry& column = layout_[key].entry;
    if (!edits_.has_value(column.table, column.column, pinned.entry.name)) return;
    refuse(pinned, fmt::format("the table {} has rows with the key {}; remove the lines of {}",
                               column.table, in_quotes(pinned.entry.name), pinned.entry.path));
  }

  // Each database spells the other types in its own way, and a float has lost digits.
  void check_type(const PinnedPath& pinned, const PathEntry& stored) const {
    const Kind kind = stored.type.kind;
    if (!pinned.has_type || stored.column.empty() || stored.type == pinned.entry.type ||
        kind == Kind::text || kind == Kind::integer || kind == Kind::decimal || kind == Kind::date)
      return;
    refuse(pinned, fmt::format("{0}.{1} is {2}, and no longer has its values as the files wrote "
                               "them; write `type: {2}`",
                               stored.table, stored.column, stored.type.name()));
  }

  // Which CSV layout is called `records` depends on which came first.
  void check_headers(const PinnedPath& pinned, const PathEntry& stored) const {
    if (stored.parent != kNoNode) {
      if (stored.header.empty() || pinned.entry.header.empty() ||
          header_key(stored.header) == header_key(pinned.entry.header))
        return;
      refuse(pinned, fmt::format("in the database, {} has the header {}; write that", stored.path,
                                 in_quotes(stored.header)));
    }
    if (stored.header.empty() || pinned.entry.header_lines.empty()) return;
    for (const std::vector<int>& line : pinned.entry.header_lines) {
      const auto shared =
          std::ranges::count_if(line, [&](int at) { return nodes_[at] != kNoNode; });
      if (shared * 2 > std::ssize(line)) return;
    }
    refuse(pinned, fmt::format("in the database, {} holds files with other headers; start from "
                               "this database's own layout",
                               stored.path));
  }

  const LayoutFile& file_;
  const Layout& layout_;
  const std::vector<int>& nodes_;
  TableEdits& edits_;
};

}  // namespace

Error pin_conflict(const LayoutFile& file, const PinnedPath& pinned, std::string_view why) {
  return Error(fmt::format("{}: {}", file.place_of(pinned), why));
}

void refuse_conflicts(const LayoutFile& file, const Layout& layout, const std::vector<int>& nodes,
                      TableEdits& edits) {
  ConflictSearch(file, layout, nodes, edits).run();
}

std::string link_to(const Layout& layout, int node, int target) {
  if (layout.link_target(node, kParentLink) == target) return kParentLink;
  for (const auto& [column, table] : layout[node].entry.links) {
    if (layout.link_target(node, column) == target) return column;
  }
  return "";
}

void refuse_other_links(const LayoutFile& file, const PinnedPath& pinned, const Layout& layout,
                        int node, const std::vector<int>& nodes) {
  const std::string& table = layout[layout.row_node(node)].entry.rows_table;
  for (const auto& [column, target] : pinned.links) {
    const std::string stored = link_to(layout, node, nodes[target]);
    if (!stored.empty() && (stored == kParentLink) == (column == kParentLink)) continue;
    const std::string& parent = layout[layout.link_target(node, kParentLink)].entry.path;
    throw pin_conflict(
        file, pinned,
        fmt::format("the database links {} in another way, and joins rely on that; write "
                    "`parent: {}` and no `links`, {}",
                    table, parent, kOrRebuild));
  }
}

}  // namespace millrace
