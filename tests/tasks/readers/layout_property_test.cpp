// Loads random documents without a mapping, and rebuilds them from the tables and the catalogue.
//
// Both sides spell a value as "FILE:/p/a[2]/@id=VALUE", so a value that is lost, doubled or put
// under another parent shows as a difference. Every link must point to the enclosing row of the
// table that the catalogue names, and go on doing so whatever files follow.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "tasks/databases/sqlite_database.h"
#include "tasks/system/text.h"
#include "tests/support/site.h"
#include "tests/tasks/readers/random_documents.h"

namespace millrace::testing {
namespace {

using Lines = std::multiset<std::string>;
using Files = std::vector<std::pair<std::string, std::string>>;

std::string index_suffix(std::int64_t position) {
  return position > 1 ? "[" + std::to_string(position) + "]" : "";
}

std::string whole_text(const Element& element) {
  std::string text = element.text;
  for (const Element& child : element.children) text += whole_text(child) + child.tail;
  return text;
}

// `lineage` has the namespace and name of the element's ancestors, with recursion folded away.
void list_values(const Element& element, const std::string& place, const std::string& space,
                 const std::vector<std::string>& lineage, Lines& values) {
  for (const auto& [name, value] : element.attributes) {
    values.insert(join({place, "/@", name, "=", value}, ""));
  }
  const bool has_text =
      !is_blank(element.text) || std::ranges::any_of(element.children, [](const Element& child) {
        return !is_blank(child.tail);
      });
  const bool blank_leaf = element.children.empty() && !element.nil &&
                          (element.attributes.empty() || !element.text.empty());
  if (has_text || blank_leaf) values.insert(place + "=" + whole_text(element));

  std::map<std::pair<std::string, bool>, int> counts;
  int order = 0;
  for (const Element& child : element.children) {
    const std::string own = child.space.empty() ? space : child.space;
    const std::string step = (own == space ? "" : "{" + own + "}") + child.name;
    const auto namesake = std::ranges::find(lineage, own + child.name);
    const bool recurs =
        namesake != lineage.end() && (!child.children.empty() || !child.attributes.empty());
    std::vector<std::string> inner(lineage.begin(), recurs ? namesake : lineage.end());
    inner.push_back(own + child.name);
    const std::string inside = join({place, "/", step, index_suffix(++counts[{step, recurs}])}, "");
    values.insert(inside + "/#order=" + std::to_string(++order));
    list_values(child, inside, own, inner, values);
  }
}

// Takes out the places among siblings, which are stored only where they vary.
Lines take_orders(Lines& values) {
  Lines orders;
  std::erase_if(values, [&](const std::string& line) {
    const bool is_order = line.find("/#order=") != std::string::npos;
    if (is_order) orders.insert(line);
    return is_order;
  });
  return orders;
}

struct Stored {
  Lines values;
  Lines orders;
  Lines shape;  // each path's role, each table's width and each row's place
  Lines joins;  // each link of the catalogue, and each pair of rows that it joins
};

class Rebuilder {
 public:
  explicit Rebuilder(const std::string& path) : database_(path) {}

  Stored run() {
    for (const std::string& table : database_.texts(
             "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_*' "
             "AND name NOT GLOB 'sqlite_*'")) {
      read_rows(table);
    }
    find_parents();
    check_links();
    for (const auto& [id, row] : rows_) {
      stored_.shape.insert(place(id));
      for (const std::string& value : row.values) stored_.values.insert(place(id) + value);
    }
    for (const std::string& role : database_.texts(
             "SELECT path || ' ' || (rows_table IS NULL) || (column_name IS NULL) || is_mixed || "
             "(same_as_id IS NULL) FROM _millrace_paths")) {
      stored_.shape.insert(role);
    }
    stored_.orders = take_orders(stored_.values);
    return stored_;
  }

 private:
  struct Row {
    std::string table;
    std::string table_path;
    std::string file;
    std::string via;
    std::map<std::string, std::int64_t> links;  // by column
    std::int64_t stored_position = 0;
    std::int64_t parent = 0;    // the nearest row that it is linked to
    std::int64_t position = 0;  // among that one's rows
    std::vector<std::string> values;
  };

  // Names are not quoted here, since they must not need it.
  void read_rows(const std::string& table) {
    const std::string path =
        database_.texts("SELECT path FROM _millrace_paths WHERE rows_table = ?", table).at(0);
    const auto columns = database_.texts("SELECT name FROM pragma_table_info(?)", table);
    const auto is_link = [](const std::string& column) {
      return column[0] == '_' && column.ends_with("_id") && column != "_id" && column != "_file_id";
    };
    const auto width = std::ssize(columns) - std::ranges::count_if(columns, is_link);
    stored_.shape.insert(path + " has " + std::to_string(width));
    for (const std::string& column : columns) {
      const auto source = database_.texts(
          "SELECT path FROM _millrace_paths WHERE table_name = ? AND column_name = ?", table,
          column);
      const bool has_path =
          column[0] != '_' || (column.find("_order") != std::string::npos && !is_link(column));
      EXPECT_EQ(source.size(), has_path ? 1U : 0U) << table << "." << column;
      for (sqlite::Statement cells(
               database_,
               join({"SELECT _id,", column, "FROM", table, "WHERE", column, "NOTNULL"}, " "));
           cells.next();) {
        Row& row = rows_[cells.integer(0)];
        row.table = table;
        row.table_path = path;
        if (column == "_file") row.file = cells.text(1);
        if (column == "_via") row.via = "/" + cells.text(1);
        if (is_link(column)) row.links[column] = cells.integer(1);
        if (column == "_position") row.stored_position = cells.integer(1);
        if (!source.empty())
          row.values.push_back(source[0].substr(path.size()) + "=" + cells.text(1));
      }
    }
  }

  void find_parents() {
    using Family = std::tuple<std::int64_t, std::string, std::string>;
    std::map<Family, std::map<std::int64_t, Row*>> by_parent;
    std::map<Family, std::set<std::int64_t>> by_parent_id;
    for (auto& [id, row] : rows_) {
      for (const auto& [column, target] : row.links) {
        if (row.parent == 0 || rows_.at(target).table_path > rows_.at(row.parent).table_path)
          row.parent = target;
      }
      if (row.parent == 0) continue;
      by_parent[{row.parent, row.table, row.via}][row.stored_position] = &row;
      auto& positions = by_parent_id[{row.links.at("_parent_id"), row.table, row.via}];
      EXPECT_TRUE(positions.insert(row.stored_position).second) << row.table;
    }
    for (const auto& [family, positions] : by_parent_id)
      EXPECT_EQ(*positions.rbegin(), std::ssize(positions)) << std::get<1>(family);
    for (const auto& [family, members] : by_parent) {
      std::int64_t position = 0;
      for (const auto& [stored, row] : members) row->position = ++position;
    }
  }

  void check_links() {
    std::map<std::string, std::map<std::string, std::string>> recorded;  // by path and column
    for (sqlite::Statement link(
             database_, "SELECT p.path, key, value FROM _millrace_paths p, json_each(links)");
         link.next();) {
      recorded[link.text(0)][link.text(1)] = link.text(2);
      stored_.joins.insert(join({link.text(0), link.text(1), link.text(2)}, " "));
    }
    for (const auto& [id, row] : rows_) {
      std::map<std::string, std::int64_t> right;
      for (const auto& [column, table] : recorded[row.table_path + row.via]) {
        std::int64_t above = row.parent;
        while (above != 0 && rows_.at(above).table != table) above = rows_.at(above).parent;
        right[column] = above;
        stored_.joins.insert(join({std::to_string(id), column, std::to_string(above)}, " "));
      }
      EXPECT_EQ(row.links, right) << place(id);
    }
  }

  std::string place(std::int64_t id) const {
    const Row& row = rows_.at(id);
    if (row.parent == 0) return row.file + ":" + row.table_path;
    const Row& parent = rows_.at(row.parent);
    EXPECT_EQ(row.file, parent.file);
    return place(row.parent) + (row.table_path + row.via).substr(parent.table_path.size()) +
           index_suffix(row.position);
  }

  sqlite::Database database_;
  std::map<std::int64_t, Row> rows_;
  Stored stored_;
};

std::string lacking(const Lines& wanted, const Lines& all) {
  std::vector<std::string> missing;
  std::ranges::set_difference(wanted, all, std::back_inserter(missing));
  return join(missing, ", ");
}

Stored load(const Files& files, bool one_by_one) {
  const Site site;
  Stored stored;
  for (const auto& [name, text] : files) {
    site.write("staging/" + name, text);
    if (!one_by_one && name != files.back().first) continue;
    const CommandResult result =
        site.run({"load", site.path("staging"), "--into", site.path("warehouse.db")});
    EXPECT_EQ(result.exit_code, 0) << result.err;
    if (name != files.front().first && name != files.back().first) continue;
    const Stored before = std::exchange(stored, Rebuilder(site.path("warehouse.db")).run());
    EXPECT_EQ(lacking(before.joins, stored.joins), "") << "after " << name;
  }
  return stored;
}

std::string differences(const Lines& expected, const Lines& got) {
  if (expected == got) return "";
  return "missing " + lacking(expected, got) + "; extra " + lacking(got, expected);
}

Files random_files(Dice& dice, Format format, Lines& values) {
  const bool xml = format == Format::xml;
  Files files;
  for (int number = 0; number < 4; ++number) {
    const Element root = random_tree(dice, format);
    const std::string name = std::to_string(number) + (xml ? ".xml" : ".json");
    files.emplace_back(name, xml ? as_xml(root, dice) : as_json(root, dice));
    list_values(root, name + ":/" + root.name, "", {root.name}, values);
  }
  return files;
}

std::string shown(unsigned seed, const Files& files) {
  std::string text = "seed " + std::to_string(seed);
  for (const auto& [name, content] : files) text += "\n" + name + ": " + printable(content);
  return text;
}

void check_orders_of_arrival(Format format) {
  for (unsigned seed = 0; seed < scaled(15) && !::testing::Test::HasFailure(); ++seed) {
    Dice dice(seed);
    Lines values;
    Files files = random_files(dice, format, values);
    SCOPED_TRACE(shown(seed, files));
    const Lines orders = take_orders(values);
    const Stored together = load(files, false);
    EXPECT_EQ(differences(values, together.values), "");
    for (int order = 0; order < 2; ++order) {
      if (order == 0) std::ranges::reverse(files);
      if (order == 1) std::swap(files[0], files[1 + dice.below(3)]);
      const Stored apart = load(files, true);
      EXPECT_EQ(differences(values, apart.values), "") << "first: " << files[0].first;
      EXPECT_EQ(lacking(apart.orders, orders), "") << "first: " << files[0].first;
      EXPECT_EQ(differences(together.shape, apart.shape), "") << "first: " << files[0].first;
    }
  }
}

TEST(AutomaticLayout, StoresEachXmlValueOnceInAnyOrder) {
  check_orders_of_arrival(Format::xml);
}

TEST(AutomaticLayout, StoresEachJsonValueOnceInAnyOrder) {
  check_orders_of_arrival(Format::json);
}

TEST(Init, WritesAWorkflowThatLoadsItsSamples) {
  for (unsigned seed = 0; seed < scaled(30) && !HasFailure(); ++seed) {
    Dice dice(seed);
    Lines values;
    const Files files = random_files(dice, seed % 2 == 0 ? Format::xml : Format::json, values);
    const Site site;
    for (const auto& [name, text] : files) site.write("staging/" + name, text);
    const CommandResult drafted = site.run({"init", site.path("staging")});
    site.write("drafted.yaml", drafted.out);
    const CommandResult result = site.run({"run", site.path("drafted.yaml")});
    EXPECT_EQ(result.exit_code, 0) << drafted.err << result.err << shown(seed, files);
  }
}

}  // namespace
}  // namespace millrace::testing
