#include "tasks/readers/pinned/pin_renames.h"

#include <fmt/core.h>

#include <map>

#include "tasks/readers/pinned/pin_conflicts.h"

namespace millrace {
namespace {

class Renaming {
 public:
  Renaming(const LayoutFile& file, const std::vector<int>& nodes, Layout& layout,
           Catalogue& catalogue)
      : file_(file), nodes_(nodes), layout_(layout), catalogue_(catalogue) {}

  std::vector<LayoutChange> run() {
    rename_tables();
    rename_columns();
    return std::move(changes_);
  }

 private:
  // A name that passes from one path to another gives the queries on it other values. So no load
  // does that in passing.
  void check_taken(const PinnedPath& pinned, const std::string& name, bool is_given_up) const {
    if (is_given_up && file_.may_pass_names_on) return;
    throw pin_conflict(
        file_, pinned,
        fmt::format("the database has something else called {}{}", name,
                    is_given_up ? ", so queries on it would get other values; if that is meant, "
                                  "run `millrace layout DB --apply FILE`"
                                : "; choose another name, or give that one another"));
  }

  void rename_tables() {
    TableEdits::NewNames names;
    std::map<std::string, const PinnedPath*> wanted;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const PinnedPath& pinned = file_.paths[index];
      const PathEntry& stored = layout_[nodes_[index]].entry;
      const auto rename = [&](const std::string& from, const std::string& to) {
        if (to.empty() || from == to) return;
        wanted[to] = &pinned;
        if (!from.empty() && names.emplace(from, to).second)
          changes_.push_back({stored.path, fmt::format("renamed table {} to {}", from, to), true});
      };
      rename(stored.rows_table, pinned.entry.rows_table);
      if (!stored.table.empty() &&
          stored.table != layout_[layout_.owner(nodes_[index])].entry.rows_table)
        rename(stored.table, pinned.entry.table);
    }
    for (const std::string& taken : catalogue_.taken_names()) {
      if (wanted.contains(taken)) check_taken(*wanted.at(taken), taken, names.contains(taken));
    }
    catalogue_.edits().rename_tables(names);
    for (int node = 0; node < layout_.size(); ++node) follow_tables(names, layout_[node].entry);
  }

  static void follow_tables(const TableEdits::NewNames& names, PathEntry& entry) {
    const auto renamed = [&](const std::string& table) {
      return names.contains(table) ? names.at(table) : table;
    };
    entry.rows_table = renamed(entry.rows_table);
    entry.table = renamed(entry.table);
    for (auto& [column, target] : entry.links) target = renamed(target);
    for (std::string& former : entry.former_columns) {
      const std::size_t dot = former.find('.');
      former.replace(0, dot, renamed(former.substr(0, dot)));
    }
  }

  void rename_columns() {
    std::map<int, std::string> new_names;                             // by node
    std::map<std::pair<int, std::string>, const PinnedPath*> wanted;  // by owner and name
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const PinnedPath& pinned = file_.paths[index];
      const std::string& stored = layout_[nodes_[index]].entry.column;
      if (pinned.entry.column.empty() || pinned.entry.column == stored) continue;
      wanted[{nodes_[file_.owner_of(static_cast<int>(index))], pinned.entry.column}] = &pinned;
      if (!stored.empty()) new_names[nodes_[index]] = pinned.entry.column;
    }
    for (int node = 0; node < layout_.size(); ++node) {
      const PathEntry& stored = layout_[node].entry;
      if (const auto rival = wanted.find({layout_.owner(node), stored.column});
          rival != wanted.end())
        check_taken(*rival->second, stored.table + "." + stored.column, new_names.contains(node));
    }

    std::map<std::string, TableEdits::NewNames> by_table;
    for (const auto& [node, name] : new_names) {
      PathEntry& stored = layout_[node].entry;
      by_table[stored.table][stored.column] = name;
      changes_.push_back(
          {stored.path,
           fmt::format("renamed column {}.{} to {}", stored.table, stored.column, name), true});
      stored.former_columns.push_back(layout_[layout_.owner(node)].entry.rows_table + "." +
                                      stored.column);
      stored.column = name;
    }
    for (const auto& [table, names] : by_table) catalogue_.edits().rename_columns(table, names);
  }

  const LayoutFile& file_;
  const std::vector<int>& nodes_;
  Layout& layout_;
  Catalogue& catalogue_;
  std::vector<LayoutChange> changes_;
};

}  // namespace

std::vector<LayoutChange> rename_as_pinned(const LayoutFile& file, const std::vector<int>& nodes,
                                           Layout& layout, Catalogue& catalogue) {
  return Renaming(file, nodes, layout, catalogue).run();
}

}  // namespace millrace
