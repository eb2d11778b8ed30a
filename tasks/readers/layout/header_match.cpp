#include "tasks/readers/layout/header_match.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/csv/format_1_names.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/readers/layout/naming.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using Line = std::vector<int>;  // the column of each header, in the file's order
using LineView = std::span<const int>;

std::string positional_header(std::size_t index) {
  return fmt::format("column_{}", index + 1);
}

// The headers as the catalogue keeps them. One that says nothing is known by its place.
std::vector<std::string> tidy_headers(const TableHead& head) {
  std::vector<std::string> headers;
  for (std::string header : head.headers) {
    std::ranges::replace_if(
        header, [](char c) { return is_ascii(c) && c < ' '; }, ' ');
    headers.emplace_back(column_name(header).empty() ? positional_header(headers.size())
                                                     : std::string(trim(header)));
  }
  return headers;
}

// A file's header line, with what each comparison needs to know of it.
struct FileHeaders {
  explicit FileHeaders(const TableHead& head)
      : texts(tidy_headers(head)), old_names(format_1_names(texts)) {
    for (const std::string& text : texts) {
      is_positional &= text == positional_header(keys.size());
      ++key_counts[keys.emplace_back(header_key(text))];
      names.push_back(column_name(text));
    }
  }

  // These four are by place.
  std::vector<std::string> texts;
  std::vector<Format1Name> old_names;
  std::vector<std::string> keys;
  std::vector<std::string> names;
  std::map<std::string, std::size_t> key_counts;
  bool is_positional = true;  // the file has no header
};

int root_named(const Layout& layout, std::string_view name) {
  if (const auto* namesakes = layout[kNoNode].children_by_name.find(name)) {
    for (const int root : *namesakes) {
      if (layout[root].entry.space == kJsonSpace) return root;
    }
  }
  return kNoNode;
}

std::string free_node_name(const Layout& layout, int parent, const std::string& wish) {
  std::string name = wish;
  for (int number = 2; layout[parent].children_by_name.find(name) != nullptr; ++number)
    name = fmt::format("{}_{}", wish, number);
  return name;
}

// A table remembers what it was made for: a file's stem, or a sheet's name and the ! that follows
// one in a formula. No stem has that mark.
std::string origin_of(const TableHead& head) {
  return head.sheet ? std::string(head.sheet->name) + "!" : file_stem(head.file);
}

// A sheet goes only to a table of its own name, and a file to none of those.
bool may_take(const PathEntry& root, const TableHead& head) {
  if (!head.sheet || !root.header.ends_with('!')) return !head.sheet && !root.header.ends_with('!');
  return head.sheet->has_twin ? root.header == origin_of(head)
                              : header_key(root.header) == header_key(origin_of(head));
}

std::string new_root_name(const Layout& layout, const TableHead& head) {
  if (head.root_is_fixed) return std::string(head.root);
  const std::string stem = file_stem(head.file);
  if (!head.sheet) {
    return root_named(layout, head.root) == kNoNode ? std::string(head.root)
                                                    : free_node_name(layout, kNoNode, stem);
  }
  const std::string name = sheet_table_name(head.sheet->name);
  const bool is_taken = root_named(layout, name) != kNoNode && !head.sheet->has_twin;
  return free_node_name(layout, kNoNode, is_taken ? stem + "_" + name : name);
}

// A file's headers, held against one table.
class Comparison {
 public:
  Comparison(const Layout& layout, int root, const FileHeaders& file)
      : layout_(layout),
        root_(root),
        file_(file),
        headers_(file.texts),
        columns_(headers_.size(), kNoNode) {
    const std::vector<Line>& stored = layout[root].entry.header_lines;
    lines_.assign(stored.begin(), stored.end());
    // JSON and format 1 have left columns without lines.
    if (is_unnamed()) lines_.emplace_back(layout[root].children);
    find_candidates();
  }

  // 0 if the file is unlike the table, and more the more columns it shares with one of its lines.
  double likeness(const std::string& stem) const {
    if (std::ranges::any_of(lines_, [&](LineView line) { return fits(line); })) return 2;
    std::set<int> wanted;
    for (const Line& nodes : candidates_) wanted.insert(nodes.begin(), nodes.end());
    const bool is_namesake = layout_[root_].entry.header == stem;
    if (is_namesake) add_columns_of_same_words(wanted);
    // A header that could be either of two twins is still only one shared column.
    const auto unknown = is_namesake ? 0 : std::ranges::count_if(candidates_, &Line::empty);
    double best = 0;
    for (const LineView line : lines_) {
      const std::size_t own = headers_.size();
      const auto found =
          std::ranges::count_if(line, [&](int node) { return wanted.contains(node); });
      const std::size_t shared =
          std::min(own - static_cast<std::size_t>(unknown), static_cast<std::size_t>(found));
      if (shared > 0 && is_alike(shared, line.size(), stem)) {
        best = std::max(
            best, static_cast<double>(shared) / static_cast<double>(own + line.size() - shared));
      }
    }
    return best;
  }

  Line columns(Position at) {
    assign_by_spelling();
    for (const LineView line : lines_) {
      if (fits(line)) return {line.begin(), line.end()};
    }
    // Those that are in no doubt come first, since they are the evidence for the others.
    const std::vector<Rivals> all = find_rivals();
    for (const Rivals& rivals : all) {
      if (rivals.places.size() == 1 && rivals.nodes.size() == 1)
        columns_[rivals.places[0]] = rivals.nodes[0];
    }
    for (const Rivals& rivals : all) {
      if (columns_[rivals.places[0]] == kNoNode && !assign_by_neighbours(rivals))
        throw doubt(rivals, at);
    }
    return columns_;
  }

 private:
  // Headers that could be the same columns.
  struct Rivals {
    std::vector<std::size_t> places;
    Line nodes;
  };

  bool is_unnamed() const { return layout_[root_].entry.header.empty(); }

  // "Amount (-)" is not the column of "Amount", but shows that a namesake is the same feed.
  void add_columns_of_same_words(std::set<int>& columns) const {
    for (const Format1Name& name : file_.old_names) {
      const Line& nodes = layout_.headers().with_words(root_, name.words);
      columns.insert(nodes.begin(), nodes.end());
    }
  }

  // `shared` of the file's columns are in a line of `theirs`.
  bool is_alike(std::size_t shared, std::size_t theirs, const std::string& stem) const {
    const std::size_t own = headers_.size();
    const std::size_t fewer = std::min(own, theirs);
    const std::size_t more = std::max(own, theirs);
    // A namesake may rename some columns, or gain or lose many at once.
    if (layout_[root_].entry.header == stem && (2 * shared > more || 4 * shared >= 3 * fewer))
      return true;
    // A table of format 1 may hold the columns of many feeds.
    if (is_unnamed() && 4 * shared >= 3 * own) return true;
    // Without a header, only the file's name can say that another width is the same feed.
    if (file_.is_positional) return false;
    return 2 * shared > own + theirs - shared || (shared == fewer && 2 * shared == more);
  }

  // A column that has no header yet is known by its name alone.
  int column_without_header(const std::string& name) const {
    int found = kNoNode;
    if (const auto* namesakes = layout_[root_].children_by_name.find(name)) {
      for (const int node : *namesakes) {
        if (layout_[node].entry.header.empty()) found = node;
      }
    }
    return found;
  }

  void find_candidates() {
    for (std::size_t place = 0; place < headers_.size(); ++place) {
      const std::string& key = file_.keys[place];
      const std::size_t twins = file_.key_counts.at(key);
      Line& nodes = candidates_.emplace_back(layout_.headers().with_key(root_, key));
      if (nodes.size() >= twins) continue;
      const Format1Name& old = file_.old_names[place];
      const bool has_signs = old.with_signs != old.words && twins == 1;
      for (const std::string& name :
           {has_signs ? old.with_signs : "", old.given, file_.names[place], old.words}) {
        const int node = name.empty() ? kNoNode : column_without_header(name);
        if (node == kNoNode) continue;
        nodes.push_back(node);
        break;
      }
    }
  }

  bool could_be(std::size_t place, int node) const {
    if (columns_[place] != kNoNode) return columns_[place] == node;
    return std::ranges::count(candidates_[place], node) > 0;
  }

  bool fits(LineView line) const {
    if (line.size() != headers_.size()) return false;
    for (std::size_t place = 0; place < line.size(); ++place) {
      if (!could_be(place, line[place])) return false;
    }
    return true;
  }

  // "Name" and "NAME" are one header, but where both come, each keeps to its own column.
  void assign_by_spelling() {
    const std::multiset<std::string> spellings(headers_.begin(), headers_.end());
    std::set<int> assigned;
    for (std::size_t place = 0; place < headers_.size(); ++place) {
      Line nodes = candidates_[place];
      std::erase_if(nodes, [&](int node) { return layout_[node].entry.header != headers_[place]; });
      if (nodes.size() != 1 || spellings.count(headers_[place]) != 1) continue;
      columns_[place] = nodes[0];
      assigned.insert(nodes[0]);
    }
    for (Line& nodes : candidates_)
      std::erase_if(nodes, [&](int node) { return assigned.contains(node); });
  }

  std::vector<Rivals> find_rivals() const {
    std::vector<Rivals> all;
    std::map<int, std::size_t> by_first_node;
    for (std::size_t place = 0; place < headers_.size(); ++place) {
      const Line& nodes = candidates_[place];
      if (columns_[place] != kNoNode || nodes.empty()) continue;
      const auto [found, is_new] = by_first_node.emplace(nodes[0], all.size());
      Rivals& rivals = is_new ? all.emplace_back() : all[found->second];
      rivals.places.push_back(place);
      for (const int node : nodes) {
        if (std::ranges::count(rivals.nodes, node) == 0) rivals.nodes.push_back(node);
      }
    }
    return all;
  }

  bool has_preceded(int left, int right) const {
    return std::ranges::any_of(lines_, [&](LineView line) {
      const auto is_pair = [&](int a, int b) { return a == left && b == right; };
      return std::ranges::adjacent_find(line, is_pair) != line.end();
    });
  }

  // On how many sides the header has a neighbour that the column has had there.
  int shared_neighbours(std::size_t place, int node) const {
    return static_cast<int>(place > 0 && has_preceded(columns_[place - 1], node)) +
           static_cast<int>(place + 1 < columns_.size() && has_preceded(node, columns_[place + 1]));
  }

  // Those of the nodes that share the most neighbours with the header, if they share any.
  Line likeliest_nodes(std::size_t place, const Line& nodes) const {
    Line likeliest;
    int most = 1;
    for (const int node : nodes) {
      const int shared = shared_neighbours(place, node);
      if (shared > most) likeliest.clear();
      if (shared >= most) likeliest.push_back(node);
      most = std::max(most, shared);
    }
    return likeliest;
  }

  // Gives each header the one node that its neighbours point to. That takes the node from the
  // others, and so may settle them too. Returns false if a header is left with several, or has lost
  // its only one to a header with no better claim.
  bool assign_supported(Rivals& rivals) {
    std::map<std::size_t, Line> wishes;
    std::map<std::pair<std::size_t, int>, int> support;
    for (const std::size_t place : rivals.places) {
      for (const int node : likeliest_nodes(place, rivals.nodes)) {
        wishes[place].push_back(node);
        support[{place, node}] = shared_neighbours(place, node);
      }
    }
    while (!wishes.empty()) {
      const auto surest = std::ranges::min_element(wishes, {}, [&](const auto& wish) {
        return std::pair(wish.second.size(), -support.at({wish.first, wish.second[0]}));
      });
      if (surest->second.size() > 1) return false;
      const auto [place, node] = std::pair(surest->first, surest->second[0]);
      wishes.erase(surest);
      for (auto& [other, nodes] : wishes) {
        if (std::erase(nodes, node) > 0 && nodes.empty() &&
            support.at({other, node}) == support.at({place, node}))
          return false;
      }
      std::erase_if(wishes, [](const auto& wish) { return wish.second.empty(); });
      columns_[place] = node;
      std::erase(rivals.places, place);
      std::erase(rivals.nodes, node);
    }
    return true;
  }

  // A header that has moved beside a new one may be that one's, and so be new itself.
  bool has_moved_to_new_header(std::size_t place, int node) const {
    const auto is_new = [&](std::size_t other) {
      return other < headers_.size() && columns_[other] == kNoNode && candidates_[other].empty();
    };
    const LineView last = lines_.back();
    const auto before = static_cast<std::size_t>(std::ranges::find(last, node) - last.begin());
    return (is_new(place - 1) || is_new(place + 1)) && before != place &&
           last.size() - before != headers_.size() - place;
  }

  // Of twins side by side, either may be the one that has come or gone.
  bool are_side_by_side(const Rivals& rivals) const {
    const auto is_next = [](std::size_t a, std::size_t b) { return a + 1 == b; };
    if (std::ranges::adjacent_find(rivals.places, is_next) != rivals.places.end()) return true;
    return std::ranges::any_of(rivals.nodes, [&](int left) {
      return std::ranges::any_of(rivals.nodes,
                                 [&](int right) { return has_preceded(left, right); });
    });
  }

  // Returns false if that leaves a doubt.
  bool assign_by_neighbours(Rivals rivals) {
    const bool is_side_by_side = are_side_by_side(rivals);
    if (rivals.places.size() != rivals.nodes.size() && is_side_by_side) return false;
    if (!assign_supported(rivals)) return false;
    if (rivals.places.size() != rivals.nodes.size())
      return rivals.places.empty() || rivals.nodes.empty();
    // As many as before keep the order that they had.
    const LineView last = lines_.back();
    std::ranges::stable_sort(rivals.nodes, {},
                             [&](int node) { return std::ranges::find(last, node); });
    for (std::size_t i = 0; i < rivals.places.size(); ++i) {
      if (!is_side_by_side && has_moved_to_new_header(rivals.places[i], rivals.nodes[i]))
        return false;
      columns_[rivals.places[i]] = rivals.nodes[i];
    }
    return true;
  }

  BadData doubt(const Rivals& rivals, Position at) const {
    std::vector<std::string> places;
    std::vector<std::string> columns;
    for (const std::size_t place : rivals.places) places.push_back(std::to_string(place + 1));
    for (const int node : rivals.nodes) columns.push_back(layout_[node].entry.name);
    const char* change = "has other neighbours than before";
    if (places.size() > columns.size()) change = "now comes more than once, or with other signs";
    if (places.size() < columns.size()) change = "used to come more often";
    return {
        fmt::format("the header {} {}, and nothing tells how column {} of the file goes with {} "
                    "of table {}",
                    in_quotes(headers_[rivals.places[0]]), change, join(places, " or "),
                    join(columns, " or "), layout_[root_].entry.name),
        "Give those headers names of their own, or load such files into another table with "
        "--root NAME.",
        at};
  }

  const Layout& layout_;
  int root_;
  const FileHeaders& file_;
  const std::vector<std::string>& headers_;
  std::vector<LineView> lines_;
  std::vector<Line> candidates_;  // by header: the columns that it could be
  Line columns_;                  // by header: the one that it is
};

int likest_root(const Layout& layout, const TableHead& head, const FileHeaders& headers) {
  const int usual = root_named(layout, head.root);
  if (head.root_is_fixed) return usual;
  const std::string stem = file_stem(head.file);
  const std::vector<std::size_t> shared = layout.headers().most_shared(headers.keys, layout.size());
  int chosen = kNoNode;
  double best = 0;
  for (const int root : layout[kNoNode].children) {
    const PathEntry& entry = layout[root].entry;
    if ((root != usual && entry.header.empty()) || !may_take(entry, head)) continue;
    const std::string& name = head.sheet ? entry.header : stem;
    // Only a namesake can be alike with fewer than half of the file's headers.
    if (entry.header != name && 2 * shared[static_cast<std::size_t>(root)] < headers.keys.size())
      continue;
    const double likeness = Comparison(layout, root, headers).likeness(name);
    if (likeness > best) chosen = root;
    best = std::max(best, likeness);
  }
  return chosen;
}

}  // namespace

HeaderMatch match_headers(const Layout& layout, const TableHead& head) {
  const FileHeaders headers(head);
  const int root = likest_root(layout, head, headers);
  if (root == kNoNode) return {root, Line(headers.texts.size(), kNoNode)};
  return {root, Comparison(layout, root, headers).columns(head.at)};
}

bool HeaderMatch::is_in(const Layout& layout) const {
  return root != kNoNode && std::ranges::count(layout[root].entry.header_lines, columns) > 0;
}

void HeaderMatch::add_to(Layout& layout, const TableHead& head,
                         const std::function<int(const NewNode&)>& add_node) {
  if (root == kNoNode)
    root =
        add_node({kNoNode, new_root_name(layout, head), head.root_is_fixed ? "" : origin_of(head)});
  const std::vector<std::string> headers = tidy_headers(head);
  for (std::size_t place = 0; place < headers.size(); ++place) {
    const std::string& header = headers[place];
    int& node = columns[place];
    if (node == kNoNode)
      node = add_node({root, free_node_name(layout, root, column_name(header)), header});
    if (layout[node].entry.header.empty()) layout.set_header(node, header);
  }
  if (!is_in(layout)) layout[root].entry.header_lines.push_back(columns);
}

TableNames HeaderMatch::names(const Layout& layout) const {
  TableNames found{layout[root].entry.name};
  for (const int node : columns) found.columns.push_back(layout[node].entry.name);
  return found;
}

}  // namespace millrace
