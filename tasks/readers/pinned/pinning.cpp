#include "tasks/readers/pinned/pinning.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tasks/readers/keyed/key_folding.h"
#include "tasks/readers/keyed/keyed_survey.h"
#include "tasks/readers/layout/entry_paths.h"
#include "tasks/readers/layout/growth.h"
#include "tasks/readers/layout/naming.h"
#include "tasks/readers/pinned/pin_conflicts.h"
#include "tasks/readers/pinned/pin_renames.h"
#include "tasks/settings/column_settings.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"
#include "tasks/targets/table_edits.h"

namespace millrace {
namespace {

// For each root, the database notes the layout files that it has had, one on a line and the latest
// last.
std::vector<std::string> file_notes(const LayoutFile& file) {
  std::vector<std::string> names;
  for (const PinnedPath& pinned : file.paths) {
    if (pinned.entry.parent == kNoNode) names.push_back("files " + pinned.entry.path);
  }
  return names;
}

std::string note_line(const LayoutFile& file) {
  return "\n" + as_utf8(file.path) + "\n";
}

// The file's header lines, in the nodes of a layout that has all its paths.
std::vector<std::vector<int>> header_lines_in(const PinnedPath& pinned,
                                              const std::vector<int>& nodes) {
  std::vector<std::vector<int>> lines = pinned.entry.header_lines;
  for (std::vector<int>& line : lines) {
    for (int& column : line) column = nodes[column];
  }
  return lines;
}

bool has_as_pinned(const Layout& layout, int node, const PinnedPath& pinned,
                   const std::vector<int>& nodes) {
  const PathEntry& stored = layout[node].entry;
  const PathEntry& wanted = pinned.entry;
  const auto is_open_or = [](const std::string& wish, const std::string& has) {
    return wish.empty() || wish == has;
  };
  const int any_key = layout[node].any_key;
  return (!pinned.has_rule || stored.space == wanted.space) &&
         stored.rows_table == wanted.rows_table && is_open_or(wanted.column, stored.column) &&
         is_open_or(wanted.table, stored.table) &&
         (!pinned.has_type || stored.type == wanted.type) &&
         (stored.keeps_order || !wanted.keeps_order) &&
         (!pinned.has_fields || any_key == kNoNode || std::ranges::count(nodes, any_key) > 0) &&
         std::ranges::all_of(pinned.links,
                             [&](const auto& link) {
                               return link_to(layout, node, nodes[link.second]) == link.first;
                             }) &&
         std::ranges::all_of(header_lines_in(pinned, nodes), [&](const std::vector<int>& line) {
           return std::ranges::count(stored.header_lines, line) > 0;
         });
}

// Gives the file's names where they are free, and otherwise automatic ones.
class PinnedNames final : public LayoutPolicy {
 public:
  bool keeps_json_types() const override { return false; }
  int max_paths() const override { return file_policy().max_paths(); }

  std::string name_table(const Layout& layout, int node, TakenNames& taken) const override {
    const auto found = wishes.find(node);
    if (found != wishes.end() && is_free(found->second->rows_table, taken))
      return found->second->rows_table;
    return file_policy().name_table(layout, node, taken);
  }
  std::string name_column(const Layout& layout, int node, int owner,
                          TakenNames& taken) const override {
    const auto found = wishes.find(node);
    if (found != wishes.end() && is_free(found->second->column, taken))
      return found->second->column;
    return file_policy().name_column(layout, node, owner, taken);
  }

  std::map<int, const PathEntry*> wishes;  // by node

 private:
  static bool is_free(const std::string& name, TakenNames& taken) {
    return !name.empty() && taken.insert(name).second;
  }
};

// Each step starts from what the catalogue has, and stores what it has changed.
class Pinning {
 public:
  Pinning(const LayoutFile& file, const Schema* schema, Catalogue& catalogue)
      : file_(file), schema_(schema), catalogue_(catalogue), edits_(catalogue.edits()) {
    reload();
  }

  Growth run() {
    if (is_pinned(file_, layout_, catalogue_)) return {};
    edits_.ensure(LayoutTables(layout_).specs);
    refuse_conflicts(file_, layout_, nodes_, edits_);
    each_path([&](const PinnedPath& pinned, int node) { fold(pinned, node); });
    promote_repeats();
    rename();
    add_missing();
    rename();  // growth does not hand out a name that a column once had
    each_stored([&](const PinnedPath& pinned, int node) { rename_links(pinned, node); });
    each_stored([&](const PinnedPath& pinned, int node) { convert(pinned, node); });
    store();
    each_stored([&](const PinnedPath& pinned, int node) { check_outcome(pinned, node); });
    for (const std::string& name : file_notes(file_)) {
      const std::string note = edits_.note(name);
      if (!note.ends_with(note_line(file_))) edits_.set_note(name, note + note_line(file_));
    }
    return std::move(growth_);
  }

 private:
  void reload() {
    entries_ = catalogue_.paths();
    layout_ = Layout(entries_, schema_, names_);
    match();
  }

  void match() {
    nodes_ = pinned_nodes(file_, layout_);
    names_.wishes.clear();
    each_stored([&](const PinnedPath& pinned, int node) { names_.wishes[node] = &pinned.entry; });
  }

  void store() {
    for (int node = 0; node < layout_.size(); ++node) {
      if (layout_[node].entry != entries_[node]) catalogue_.store(node, layout_[node].entry);
    }
    reload();
  }

  void grow() {
    add_growth(growth_, grow_layout(layout_, entries_, Drift::evolve, source(), catalogue_));
    edits_.ensure(LayoutTables(layout_).specs);
    reload();
  }

  std::string source() const { return as_utf8(file_name_of(file_.path)); }

  void note_change(const std::string& path, const std::string& description) {
    growth_.changes.push_back({path, description, true});
    catalogue_.record_change(source(), path, description);
  }

  // No data file is to blame for what the database refuses here, so the line is.
  void at_line(const PinnedPath& pinned, const std::function<void()>& change) const {
    try {
      change();
    } catch (const BadData& bad) {
      throw pin_conflict(file_, pinned,
                         bad.fault.cause +
                             "; change the line, or drop what is in its way, apply "
                             "the layout again, and make that anew");
    }
  }

  void each_path(const std::function<void(const PinnedPath&, int node)>& visit) {
    for (std::size_t index = 0; index < file_.paths.size(); ++index)
      at_line(file_.paths[index], [&] { visit(file_.paths[index], nodes_[index]); });
  }

  void each_stored(const std::function<void(const PinnedPath&, int node)>& visit) {
    each_path([&](const PinnedPath& pinned, int node) {
      if (node != kNoNode) visit(pinned, node);
    });
  }

  // For a `*` that is new, where some of its keys have columns.
  void fold(const PinnedPath& pinned, int node) {
    const std::optional<KeyRule> rule = key_rule_of(pinned.entry);
    if (!rule || node != kNoNode) return;
    const int object = nodes_[pinned.entry.parent];
    KeyVerdict verdict{*rule};
    for (const PinnedPath& other : file_.paths) {
      if (other.entry.parent == pinned.entry.parent && &other != &pinned)
        verdict.fields.insert(other.entry.name);
    }
    const std::vector<int> keys = data_keys(layout_, object, verdict);
    if (keys.empty()) return;
    const std::optional<Growth> folded =
        fold_keys(Layout(entries_, schema_), object, keys, verdict, source(), catalogue_);
    if (!folded) {
      throw pin_conflict(file_, pinned,
                         "the keys that the database has are too unlike to share a table; rebuild "
                         "into a new database with this file");
    }
    add_growth(growth_, *folded);
    reload();
  }

  // `_parent_id` points to the nearest table that there is at the time. So a table that is to point
  // past another comes before that one.
  void promote_repeats() {
    for (;;) {
      std::optional<std::size_t> next;
      for (std::size_t index = 0; index < nodes_.size(); ++index) {
        const PinnedPath& pinned = file_.paths[index];
        const int node = nodes_[index];
        if (node == kNoNode || pinned.entry.rows_table.empty() || layout_[node].is_table())
          continue;
        const auto parent = pinned.links.find(kParentLink);
        if (!next ||
            (parent != pinned.links.end() && nodes_[parent->second] == layout_.owner(node)))
          next = index;
      }
      if (!next) return;
      layout_[nodes_[*next]].repeats = true;
      at_line(file_.paths[*next], [&] { grow(); });
    }
  }

  void rename() {
    for (const LayoutChange& change : rename_as_pinned(file_, nodes_, layout_, catalogue_))
      note_change(change.path, change.description);
    store();
  }

  void add_missing() {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const PinnedPath& pinned = file_.paths[index];
      const PathEntry& wanted = pinned.entry;
      if (nodes_[index] == kNoNode) nodes_[index] = add_node(pinned);
      layout_[nodes_[index]].entry.keeps_order |= wanted.keeps_order;
      if (!wanted.column.empty() && layout_[nodes_[index]].entry.column.empty())
        add_column(pinned, nodes_[index]);
    }
    match();
    each_stored([&](const PinnedPath& pinned, int node) { add_headers(pinned, node); });
    if (!file_.paths.empty()) at_line(file_.paths[0], [&] { grow(); });
  }

  int add_node(const PinnedPath& pinned) {
    const PathEntry& wanted = pinned.entry;
    const auto in_layout = [&](int index) { return index != kNoNode ? nodes_[index] : kNoNode; };
    const int node =
        place_child(layout_, in_layout(wanted.parent), wanted, in_layout(wanted.same_as));
    layout_[node].repeats = !wanted.rows_table.empty();
    layout_.set_header(node, wanted.header);
    if (pinned.links.empty()) return node;
    PathEntry& entry = layout_[node].entry;

    // A row always has a link to the nearest table, whatever `_parent_id` points to.
    const std::string& nearest = file_.paths[file_.owner_of(wanted.parent)].entry.rows_table;
    bool links_to_nearest = !pinned.links.contains(kParentLink);
    TakenNames names;
    for (const auto& [column, target] : pinned.links) {
      entry.links[column] = file_.paths[target].entry.rows_table;
      links_to_nearest |= entry.links[column] == nearest;
      names.insert(column);
    }
    if (!links_to_nearest) entry.links[claim_link_name(nearest, names)] = nearest;
    return node;
  }

  void add_column(const PinnedPath& pinned, int node) {
    PathEntry& entry = layout_[node].entry;
    layout_[node].has_value = true;
    const ContentModel* model = layout_[node].model;
    entry.type = pinned.entry.type;
    if (!pinned.has_type && model != nullptr) entry.type = model->value.value_or(ColumnType());
    if (pinned.entry.table.empty()) return;
    entry.table = pinned.entry.table;
    entry.column = pinned.entry.column;
  }

  void add_headers(const PinnedPath& pinned, int node) {
    PathEntry& entry = layout_[node].entry;
    if (entry.parent != kNoNode && entry.header.empty())
      layout_.set_header(node, pinned.entry.header);
    for (std::vector<int>& line : header_lines_in(pinned, nodes_)) {
      if (std::ranges::count(entry.header_lines, line) == 0)
        entry.header_lines.push_back(std::move(line));
    }
  }

  void rename_links(const PinnedPath& pinned, int node) {
    refuse_other_links(file_, pinned, layout_, node, nodes_);
    const int rows = layout_.row_node(node);
    const std::string table = layout_[rows].entry.rows_table;
    for (const auto& [name, target] : pinned.links) {
      const std::string stored = link_to(layout_, node, nodes_[target]);
      if (stored == name) continue;
      edits_.rename_columns(table, {{stored, name}});
      note_change(layout_[node].entry.path,
                  fmt::format("renamed link {}.{} to {}", table, stored, name));
      // The places at which an element recurs share the column.
      for (int other = 0; other < layout_.size(); ++other) {
        std::map<std::string, std::string>& links = layout_[other].entry.links;
        if (layout_.row_node(other) != rows || !links.contains(stored)) continue;
        links[name] = links.at(stored);
        links.erase(stored);
      }
    }
  }

  void convert(const PinnedPath& pinned, int node) {
    PathEntry& stored = layout_[node].entry;
    const ColumnType& type = pinned.entry.type;
    if (!pinned.has_type || stored.type == type) return;
    const ColumnSpec column = column_read_by({type}, stored.column, "", false);
    if (const auto misfit = edits_.convert_column(stored.table, column, StopFlag()))
      throw pin_conflict(file_, pinned, *misfit + "; choose another type, or unload that file");
    note_change(stored.path, fmt::format("converted column {}.{} from {} to {}", stored.table,
                                         stored.column, stored.type.name(), type.name()));
    stored.type = type;
  }

  void check_outcome(const PinnedPath& pinned, int node) const {
    if (has_as_pinned(layout_, node, pinned, nodes_)) return;
    const PathEntry& stored = layout_[node].entry;
    throw pin_conflict(
        file_, pinned,
        fmt::format("the database keeps {} in {}; copy that line from its own layout", stored.path,
                    layout_[node].is_table() ? stored.rows_table : stored.table));
  }

  const LayoutFile& file_;
  const Schema* schema_;
  Catalogue& catalogue_;
  TableEdits edits_;
  PinnedNames names_;
  std::vector<PathEntry> entries_;  // what the catalogue has
  Layout layout_{{}, nullptr};
  std::vector<int> nodes_;  // by path of the file
  Growth growth_;
};

}  // namespace

std::vector<int> pinned_nodes(const LayoutFile& file, const Layout& layout) {
  std::vector<int> nodes;
  nodes.reserve(file.paths.size());
  for (const PinnedPath& pinned : file.paths) {
    const PathEntry& entry = pinned.entry;
    const int parent = entry.parent != kNoNode ? nodes[entry.parent] : kNoNode;
    const int same_as = entry.same_as != kNoNode ? nodes[entry.same_as] : kNoNode;
    const bool lacks_parent = entry.parent != kNoNode && parent == kNoNode;
    nodes.push_back(lacks_parent ? kNoNode : find_child(layout, parent, entry, same_as));
  }
  return nodes;
}

bool is_superseded(const LayoutFile& file, Catalogue& catalogue) {
  return file.is_remembered && std::ranges::any_of(file_notes(file), [&](const std::string& name) {
           const std::string note = catalogue.edits().note(name);
           return note.find(note_line(file)) != std::string::npos &&
                  !note.ends_with(note_line(file));
         });
}

bool is_pinned(const LayoutFile& file, const Layout& layout, Catalogue& catalogue) {
  const std::vector<int> nodes = pinned_nodes(file, layout);
  if (std::ranges::count(nodes, kNoNode) > 0) return false;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (!has_as_pinned(layout, nodes[index], file.paths[index], nodes)) return false;
  }
  return std::ranges::all_of(file_notes(file), [&](const std::string& name) {
    return catalogue.edits().note(name).find(note_line(file)) != std::string::npos;
  });
}

Growth pin_layout(const LayoutFile& file, const Schema* schema, Catalogue& catalogue) {
  return Pinning(file, schema, catalogue).run();
}

void refuse_unpinned_repeats(const LayoutFile& file, const Layout& surveyed) {
  const std::vector<int> nodes = pinned_nodes(file, surveyed);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const LayoutNode& node = surveyed[nodes[index]];
    if (!node.repeats || node.is_table()) continue;
    const std::string place = file.place_of(file.paths[index]);
    throw BadData(
        fmt::format("{} now repeats, and {} does not make it a table", node.entry.path, place),
        "Give that path `table: NAME` in the layout file, and replay this file.");
  }
}

}  // namespace millrace
