#include "tasks/readers/layout/growth.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tasks/readers/layout/entry_paths.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/readers/layout/naming.h"
#include "tasks/system/limits.h"

namespace millrace {
namespace {

constexpr int kMaxTables = 1000;

bool lacks_table(const LayoutNode& node) {
  return node.repeats && !node.is_table();
}

bool lacks_column(const LayoutNode& node) {
  return node.has_value && node.entry.column.empty();
}

// `_parent_id` points to the nearest table that there is now, and does so for good.
void link_to_parent(Layout& layout, int node) {
  PathEntry& entry = layout[node].entry;
  if (entry.parent == kNoNode || !layout[layout.row_node(node)].is_table()) return;
  entry.links.try_emplace(kParentLink, layout[layout.owner(entry.parent)].entry.rows_table);
}

}  // namespace

// Hands out names, and places columns in the first table of their owner that has room.
class Namer {
 public:
  Namer(Layout& layout, const std::vector<std::string>& taken, std::size_t column_limit)
      : layout_(layout), taken_(taken.begin(), taken.end()), column_limit_(column_limit) {
    recount();
  }

  void recount() {
    owners_.clear();
    for (int node = 0; node < layout_.size(); ++node) {
      const PathEntry& entry = layout_[node].entry;
      if (layout_[node].is_table()) part(node, entry.rows_table);
      for (const auto& [column, target] : entry.links)
        owners_[layout_.row_node(node)].names.insert(column);
      if (entry.column.empty()) continue;
      reserve_former_names(node);
      const int owner = layout_.owner(node);
      ++part(owner, entry.table).columns;
      owners_[owner].names.insert(entry.column);
    }
  }

  void name_table(int node) {
    layout_[node].entry.rows_table = layout_.policy().name_table(layout_, node, taken_);
    part(node, layout_[node].entry.rows_table);
  }

  void name_column(int node) {
    const int owner = layout_.owner(node);
    std::vector<Part>& parts = owners_[owner].parts;
    const auto roomy =
        std::ranges::find_if(parts, [&](const Part& each) { return each.columns < column_limit_; });
    if (roomy == parts.end()) has_continued_ = true;
    Part& chosen = roomy != parts.end()
                       ? *roomy
                       : part(owner, claim_continuation_name(parts[0].table, taken_));
    ++chosen.columns;
    layout_[node].entry.table = chosen.table;
    layout_[node].entry.column =
        layout_.policy().name_column(layout_, node, owner, owners_[owner].names);
  }

  std::string name_link(int child, const std::string& target) {
    return claim_link_name(target, owners_[layout_.row_node(child)].names);
  }

  // True if it has named a continuation.
  bool has_continued() const { return has_continued_; }

  std::vector<std::string> tables_of(int owner) {
    std::vector<std::string> names;
    for (const Part& each : owners_[owner].parts) names.push_back(each.table);
    return names;
  }

 private:
  struct Part {
    std::string table;
    std::size_t columns = 0;
  };
  struct Owner {
    std::vector<Part> parts;
    TakenNames names;
  };

  // A query on a column that has moved must fail, and never read another path's values.
  void reserve_former_names(int node) {
    for (const std::string& former : layout_[node].entry.former_columns) {
      for (int above = node; above != kNoNode; above = layout_[above].entry.parent) {
        const std::string table = layout_[above].entry.rows_table + ".";
        if (former.starts_with(table)) owners_[above].names.insert(former.substr(table.size()));
      }
    }
  }

  Part& part(int owner, const std::string& table) {
    std::vector<Part>& parts = owners_[owner].parts;
    const auto found = std::ranges::find(parts, table, &Part::table);
    if (found != parts.end()) return *found;
    taken_.insert(table);
    return parts.emplace_back(Part{table});
  }

  Layout& layout_;
  TakenNames taken_;
  std::size_t column_limit_;
  std::map<int, Owner> owners_;
  bool has_continued_ = false;
};

namespace {

void name_additions(Layout& layout, int first, Namer& namer, std::vector<LayoutChange>& changes) {
  for (int node = first; node < layout.size(); ++node) {
    const PathEntry& entry = layout[node].entry;
    if (lacks_table(layout[node])) {
      namer.name_table(node);
      changes.push_back({entry.path, "added table " + entry.rows_table});
    }
    link_to_parent(layout, node);
    if (lacks_column(layout[node])) {
      namer.name_column(node);
      changes.push_back({entry.path, fmt::format("added column {}.{}", entry.table, entry.column)});
    }
  }
}

// Checks the nodes from `first` on. Those before it have `tables` tables; returns how many all
// have.
int check_allowed(const Layout& layout, int known, Drift drift, int first = 0, int tables = 0) {
  for (int index = first; index < layout.size(); ++index) {
    const LayoutNode& node = layout[index];
    if (node.repeats && ++tables > kMaxTables) {
      throw OverLimit(
          fmt::format("{} would pass the limit of 1,000 tables", node.entry.path),
          "Names that are really data need * in a mapping, or for JSON in a layout file.");
    }
    if (drift != Drift::evolve && index < known && lacks_table(node)) {
      throw BadData(
          fmt::format("{} now repeats, so its values would move to a new table, and drift is '{}'",
                      node.entry.path, names_of(drift)[static_cast<std::size_t>(drift)]),
          "If the change is wanted, load this file once with `drift: evolve` (--drift evolve).");
    }
    // The first file has no layout to drift from.
    const bool is_new =
        lacks_table(node) || lacks_column(node) || (index >= known && node.is_recurrence());
    if (drift == Drift::freeze && known > 0 && is_new) {
      throw BadData(
          fmt::format("{} is new, and drift is 'freeze'", node.entry.path),
          "If the change is wanted, load this file once with `drift: add` (--drift add).");
    }
  }
  return tables;
}

// The rows of `child` lie inside the new table's, and get a further link, which points there.
void link_to_new_table(Layout& layout, int child, Namer& namer, Promotion& promotion) {
  std::map<std::string, std::string>& links = layout[child].entry.links;
  Promotion::Child linked{.table = {.name = layout[layout.row_node(child)].entry.rows_table},
                          .via = layout[child].is_recurrence() ? layout.via(child) : ""};
  for (const auto& [column, target] : links) {
    if (target == promotion.owner) linked.owner_link = column;
  }
  // Several recurrences of one element share the column.
  for (const Promotion::Child& other : promotion.children) {
    if (other.table.name == linked.table.name) linked.new_link = other.new_link;
  }
  const std::string& target = promotion.tables[0].name;
  if (linked.new_link.empty()) linked.new_link = namer.name_link(child, target);
  linked.table.columns = {{linked.new_link, {Kind::integer}}};
  links[linked.new_link] = target;
  promotion.children.push_back(std::move(linked));
}

// Re-homes the stored columns and child rows at and below `node`, which a new table now owns.
void collect_moves(Layout& layout, int node, int known, Namer& namer, Promotion& promotion) {
  PathEntry& entry = layout[node].entry;
  if (!entry.column.empty()) {
    Promotion::Move move{entry.table, entry.column};
    move.is_data = entry.space != kOrderSpace;
    entry.former_columns.push_back(promotion.owner + "." + entry.column);
    namer.name_column(node);
    move.to_table = entry.table;
    move.to_column = entry.column;
    promotion.moves.push_back(std::move(move));
  }
  for (const int child : layout[node].children) {
    if (child >= known) continue;
    if (layout[child].is_table() || layout[child].is_recurrence()) {
      link_to_new_table(layout, child, namer, promotion);
    } else {
      collect_moves(layout, child, known, namer, promotion);
    }
  }
}

Promotion plan_promotion(Layout& layout, int node, int known, Namer& namer) {
  const int owner = layout.owner(node);
  Promotion promotion{.owner = layout[owner].entry.rows_table, .emptied = namer.tables_of(owner)};
  namer.name_table(node);
  link_to_parent(layout, node);
  promotion.tables = {{.name = layout[node].entry.rows_table}};
  collect_moves(layout, node, known, namer, promotion);
  namer.recount();
  for (const std::string& kept : namer.tables_of(owner)) std::erase(promotion.emptied, kept);

  const LayoutTables tables(layout);
  promotion.tables.clear();
  for (const std::size_t table : tables.groups[static_cast<std::size_t>(node)].tables) {
    promotion.tables.push_back(tables.specs[table]);
  }
  return promotion;
}

void promote(Layout& layout, int node, int known, Namer& namer, Catalogue& catalogue,
             Growth& growth) {
  const Promotion promotion = plan_promotion(layout, node, known, namer);
  const std::string& table = promotion.tables[0].name;
  const std::int64_t rows = catalogue.promote(promotion);
  for (const TableSpec& each : promotion.tables) growth.moved_rows.add(each.name, rows);
  const std::string& path = layout[node].entry.path;
  growth.changes.push_back({path,
                            fmt::format("now repeats: its values move from {} to the new table {}",
                                        promotion.owner, table),
                            true});
  for (const Promotion::Move& move : promotion.moves) {
    growth.changes.push_back({path, fmt::format("moved column {}.{} to {}.{}", move.from_table,
                                                move.from_column, move.to_table, move.to_column)});
  }
  for (const Promotion::Child& child : promotion.children) {
    growth.changes.push_back(
        {path, fmt::format("added link {}.{} to {}", child.table.name, child.new_link, table)});
  }
}

}  // namespace

void add_order_nodes(Layout& layout, int first) {
  for (int child = first; child < layout.size(); ++child) {
    const int node = layout.row_node(child);
    if (layout[child].entry.attribute || !layout[layout[child].entry.parent].entry.keeps_order ||
        layout[node].order_node != kNoNode)
      continue;
    const int added = place_child(
        layout, node,
        {.name = std::string(kOrderName), .space = std::string(kOrderSpace), .attribute = true});
    layout[added].entry.type = {Kind::integer};
    layout[added].has_value = true;
  }
}

Growth grow_layout(Layout& layout, const std::vector<PathEntry>& before, Drift drift,
                   const std::string& file, Catalogue& catalogue) {
  const int known = static_cast<int>(before.size());
  check_allowed(layout, known, drift);
  for (int node = 0; node < known; ++node) link_to_parent(layout, node);
  Namer namer(layout, catalogue.taken_names(), catalogue.column_limit());
  Growth growth;

  catalogue.guard_views([&] {
    // Parents come first, so a value may move twice: outwards in, one table at a time.
    for (int node = 0; node < known; ++node) {
      if (lacks_table(layout[node])) promote(layout, node, known, namer, catalogue, growth);
    }
    add_order_nodes(layout);
    name_additions(layout, 0, namer, growth.changes);
    return growth.changes.empty() ? std::vector<TableSpec>() : LayoutTables(layout).specs;
  });

  for (int node = 0; node < layout.size(); ++node) {
    if (node >= known || layout[node].entry != before[static_cast<std::size_t>(node)]) {
      catalogue.store(node, layout[node].entry);
    }
  }
  for (const LayoutChange& change : growth.changes) {
    catalogue.record_change(file, change.path, change.description);
  }
  return growth;
}

Additions::Additions(Layout& layout, Drift drift, Catalogue& catalogue)
    : layout_(layout),
      drift_(drift),
      tables_(check_allowed(layout, layout.size(), drift)),
      namer_(std::make_unique<Namer>(layout, catalogue.taken_names(), catalogue.column_limit())) {}

Additions::~Additions() = default;

Growth Additions::name_from(int known) {
  tables_ = check_allowed(layout_, known, drift_, known, tables_);
  add_order_nodes(layout_, known);
  Growth growth;
  name_additions(layout_, known, *namer_, growth.changes);
  if (namer_->has_continued()) throw LayoutOutgrown();
  return growth;
}

void add_growth(Growth& growth, const Growth& more) {
  growth.changes.insert(growth.changes.end(), more.changes.begin(), more.changes.end());
  growth.moved_rows.add(more.moved_rows);
}

void name_layout(Layout& layout) {
  Namer namer(layout, {}, SIZE_MAX);
  std::vector<LayoutChange> changes;
  name_additions(layout, 0, namer, changes);
}

}  // namespace millrace
