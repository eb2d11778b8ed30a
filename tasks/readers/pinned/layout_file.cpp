#include "tasks/readers/pinned/layout_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tasks/readers/keyed/key_rule.h"
#include "tasks/readers/layout/entry_paths.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/readers/layout/naming.h"
#include "tasks/settings/column_settings.h"
#include "tasks/settings/yaml.h"
#include "tasks/system/disk.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

// What one line says of its path.
struct PathSettings {
  static constexpr std::string_view kTitle = "a path";

  void declare(Settings& settings) {
    settings.optional("table", table, "The table that gets a row for each occurrence.");
    settings.optional("column", column, "The column that gets its value.");
    settings.optional("type", type, "That column's type.");
    settings.optional("in", in, "The continuation of a very wide table that has the column.");
    settings.optional("parent", parent, "The path that `_parent_id` points to.");
    settings.optional("links", links, "Further link columns, each with the path it points to.");
    settings.optional("same_as", same_as, "The path above whose table gets its rows too.");
    settings.optional("keys", keys, "Which of an object's keys are data.");
    settings.optional("ordered", ordered, "Whether its children's places are stored.");
    settings.optional("header", header, "In CSV: the header, or for a table its file's name.");
    settings.optional("headers", headers, "In CSV: the sets of columns that its files have.");
  }

  std::optional<std::string> table;
  std::optional<std::string> column;
  std::optional<ColumnType> type;
  std::optional<std::string> in;
  std::optional<std::string> parent;
  std::vector<Named<std::string>> links;
  std::optional<std::string> same_as;
  std::optional<std::string> keys;
  bool ordered = false;
  std::string header;
  std::vector<std::vector<std::string>> headers;
};

using PathLine = Named<PathSettings>;

void check_plain_name(const std::string& name) {
  if (is_plain_name(name)) return;
  throw Error(fmt::format(
      "{} would need quotes in SQL; choose a name that is no keyword, starts with a letter, and "
      "has at most 63 lower-case letters, digits and _",
      in_quotes(name)));
}

// For a column that Millrace fills itself.
void check_our_name(const std::string& name) {
  const auto fixed = split("_id _parent_id _position _file _file_id _via", ' ');
  if (name.starts_with('_') && is_plain_name("x" + name.substr(1)) &&
      std::ranges::count(fixed, name) == 0)
    return;
  throw Error(fmt::format("{} cannot name a link or a place; write a name such as _invoice_id",
                          in_quotes(name)));
}

void check_layout_type(const PathSettings& line) {
  if (!line.type) return;
  if (!line.column) throw Error("only a column has a type; add `column: NAME`");
  if (line.type->kind == Kind::xml || (line.type->kind == Kind::text && line.type->precision > 0))
    throw Error(fmt::format("the type {} needs a mapping; write text", line.type->name()));
}

// Turns lines into a tree, in which a layout of its own finds each path.
class PathTree {
 public:
  explicit PathTree(SettingsContext& context) : context_(context) {}

  void add_section(const std::vector<PathLine>& lines, std::string_view root_space) {
    std::vector<std::pair<int, const PathLine*>> added;
    for (const PathLine& line : lines)
      context_.attempt(line.at, [&] { added.emplace_back(add(line, root_space), &line); });
    // These refer to other lines.
    for (const auto& each : added)
      context_.attempt(each.second->at, [&] { link(each.first, *each.second); });
  }

  std::vector<PinnedPath> finish() {
    for (int node = 0; node < tree_.size(); ++node) {
      // One mistake may well cause others here.
      if (context_.diagnostics.empty())
        context_.attempt({paths_[node].line, 1}, [&] { check_whole(node); });
      paths_[node].entry = tree_[node].entry;
      paths_[node].has_fields |= !tree_[node].children.empty();
    }
    return std::move(paths_);
  }

 private:
  int place(int parent, const PathEntry& step, Position at, int same_as = kNoNode) {
    const int node = place_child(tree_, parent, step, same_as);
    paths_.resize(static_cast<std::size_t>(tree_.size()), {.line = at.line});
    return node;
  }

  int add(const PathLine& line, std::string_view root_space) {
    // The final / tells a recurrence from a plain value of the same path, such as camt's Dt/Dt.
    std::string_view path = line.name;
    if (line.value.same_as && path.ends_with('/')) path.remove_suffix(1);
    std::vector<PathEntry> steps = steps_in(path);
    if (steps[0].attribute || !steps[0].space.empty())
      throw Error("a path starts with the name of the root, without a namespace");
    steps[0].space = root_space;
    int node = kNoNode;
    for (PathEntry& step : steps) {
      if (step.name == kOrderName && root_space != kJsonSpace)
        step = {.name = step.name, .space = std::string(kOrderSpace), .attribute = true};
      if (key_rule_of(step) && root_space != kJsonSpace)
        throw Error("only the keys of a JSON object can be `*`; name the element");
      const bool recurs = line.value.same_as && &step == &steps.back();
      node =
          place(node, step, line.at, recurs ? namesake(node, step, *line.value.same_as) : kNoNode);
    }
    if (!described_.insert(node).second)
      throw Error(fmt::format("line {} has this path too; remove one", paths_[node].line));
    paths_[node].line = line.at.line;
    describe(node, line.value);
    return node;
  }

  int namesake(int parent, const PathEntry& step, const std::string& path) const {
    for (int above = parent; above != kNoNode; above = tree_[above].entry.parent) {
      if (tree_[above].entry.path == path && tree_[above].entry.name == step.name) return above;
    }
    throw Error("`same_as` is the path of an element of the same name that this one lies in");
  }

  void describe(int node, const PathSettings& line) {
    PathEntry& entry = tree_[node].entry;
    if (line.table && entry.attribute) throw Error("an attribute cannot repeat; remove `table`");
    if (line.same_as && (line.table || line.column))
      throw Error("with `same_as`, the table and the columns are those of that path");
    if (line.in && !line.column) throw Error("`in` places a column; add `column: NAME`");
    check_layout_type(line);
    for (const auto* name : {&line.table, &line.column, &line.in}) {
      if (!*name) continue;
      if (name == &line.column && entry.space == kOrderSpace) {
        check_our_name(**name);
      } else {
        check_plain_name(**name);
      }
    }
    entry.rows_table = line.table.value_or("");
    entry.column = line.column.value_or("");
    entry.table = line.in.value_or("");
    entry.type = line.type.value_or(ColumnType());
    tree_.set_header(node, line.header);
    entry.keeps_order = line.ordered;
    paths_[node].has_type = line.type.has_value();
    if (entry.space == kOrderSpace && (!line.column || entry.type.kind != Kind::integer))
      throw Error("an element's place needs a `column`, with `type: integer`");
    if (!line.keys) return;
    if (key_rule_of(entry)) {
      entry.space = space_for(SettingType<KeyRule>::parse(*line.keys, context_));
      paths_[node].has_rule = true;
    } else if (*line.keys == "fields") {
      paths_[node].has_fields = true;
      with_only_fields_.insert(node);
    } else {
      throw Error(fmt::format(
          "here `keys` can only be fields; to make them rows, add the line `{}/*: {{table: NAME}}`",
          entry.path));
    }
  }

  void link(int node, const PathLine& line) {
    const PathSettings& settings = line.value;
    if (settings.parent) paths_[node].links[kParentLink] = table_above(node, *settings.parent);
    for (const Named<std::string>& further : settings.links) {
      check_our_name(further.name);
      paths_[node].links[further.name] = table_above(node, further.value);
    }
    for (const std::vector<std::string>& names : settings.headers) {
      std::vector<int> columns;
      columns.reserve(names.size());
      for (const std::string& name : names)
        columns.push_back(find_child(tree_, node, {.name = name}));
      // A line that has been taken out is no mistake.
      std::erase(columns, kNoNode);
      tree_[node].entry.header_lines.push_back(std::move(columns));
    }
    if (key_rule_of(tree_[node].entry)) {
      const int key = place(node, {.name = std::string(kKeyAttribute), .attribute = true}, line.at);
      if (tree_[key].entry.column.empty()) tree_[key].entry.column = kKeyAttribute;
    }
  }

  int table_above(int node, const std::string& path) const {
    if (!tree_[node].is_table() && !tree_[node].is_recurrence())
      throw Error("only a table has links; add `table: NAME`");
    std::vector<std::string> tables;
    for (int above = tree_.owner(tree_[node].entry.parent); above != kNoNode;
         above = tree_.owner(tree_[above].entry.parent)) {
      if (tree_[above].entry.path == path) return above;
      tables.push_back(tree_[above].entry.path);
    }
    throw Error(fmt::format("{} is not the path of a table above this one; {}", in_quotes(path),
                            tables.empty() ? "remove it" : suggestion(path, tables)));
  }

  void check_whole(int node) {
    const PathEntry& entry = tree_[node].entry;
    if (!tree_[node].is_table() &&
        (entry.parent == kNoNode || key_rule_of(entry) || tree_[node].recursive))
      throw Error(fmt::format("{0} is always a table; write `{0}: {{table: NAME}}`", entry.path));
    if (key_rule_of(entry) && with_only_fields_.contains(entry.parent))
      throw Error("the object's own line says that its keys are fields; remove one of the two");
    if (tree_[node].is_table()) claim_table(entry.rows_table, node);
    if (!entry.column.empty()) claim_once(tree_.owner(node), entry.column, node);
    const int table_node = tree_.owner(node);
    if (!entry.table.empty() && entry.table != tree_[table_node].entry.rows_table)
      claim_table(entry.table, table_node);
  }

  void claim_table(const std::string& name, int node) { claim_once(kNoNode, name, node); }

  // `owner` is the table that a column's name is taken in, or kNoNode for a table's name.
  void claim_once(int owner, const std::string& name, int node) {
    const int first = names_.try_emplace({owner, name}, node).first->second;
    if (first == node) return;
    throw Error(fmt::format("line {} has the {} {} too; rename one", paths_[first].line,
                            owner == kNoNode ? "table" : "column", name));
  }

  SettingsContext& context_;
  Layout tree_{{}, nullptr};
  std::vector<PinnedPath> paths_;  // by node
  std::set<int> described_;        // the nodes that have a line
  std::set<int> with_only_fields_;
  std::map<std::pair<int, std::string>, int> names_;
};

// A newer file may mean anything, so nothing else is said of it.
void check_version(const SettingNode& root) {
  const SettingNode* version = root.find("version");
  if (version == nullptr) {
    throw Error(
        fmt::format("a layout file starts with `version: {}`; `millrace layout DB` prints one",
                    kLayoutFileVersion));
  }
  if (version->text == std::to_string(kLayoutFileVersion)) return;
  throw SettingError(
      version->at,
      fmt::format("the file has version {}, and this Millrace knows {}; upgrade Millrace",
                  in_quotes(version->text), kLayoutFileVersion));
}

std::vector<PinnedPath> read_paths(const SettingNode& root, SettingsContext& context) {
  check_version(root);
  Count version;
  std::vector<PathLine> xml;
  std::vector<PathLine> json;
  std::vector<PathLine> csv;
  Settings settings(root, context, "a layout file");
  settings.required("version", version, "The version of the format.");
  settings.optional("xml", xml, "The paths of XML documents.");
  settings.optional("json", json, "The paths of JSON records.");
  settings.optional("csv", csv, "The tables and columns of CSV files.");
  settings.finish();

  PathTree tree(context);
  tree.add_section(xml, "");
  // JSON and CSV can share a table.
  json.insert(json.end(), csv.begin(), csv.end());
  tree.add_section(json, kJsonSpace);
  return tree.finish();
}

}  // namespace

LayoutFile LayoutFile::read(const std::string& path) {
  LayoutFile file{.path = path};
  // The file is the same in every environment, so nothing in it is a parameter.
  SettingsContext context{.substitute_as = [](std::string_view text, const auto& /*spell*/) {
    return std::string(text);
  }};
  const SettingNode root = parse_yaml(system_disk().read_all(path), context.diagnostics, "layout");
  if (context.diagnostics.empty())
    context.attempt({1, 1}, [&] { file.paths = read_paths(root, context); });
  if (context.diagnostics.empty()) return file;

  std::ranges::stable_sort(context.diagnostics, {},
                           [](const Diagnostic& mistake) { return mistake.at.line; });
  std::vector<std::string> mistakes;
  for (const auto& [at, message] : context.diagnostics)
    mistakes.push_back(printable(fmt::format("{}:{}: {}", shown_path(path), at.line, message)));
  throw Error(join(mistakes, "\n"));
}

int LayoutFile::owner_of(int index) const {
  while (paths[index].entry.rows_table.empty()) index = paths[index].entry.parent;
  return index;
}

std::string LayoutFile::place_of(const PinnedPath& pinned) const {
  return fmt::format("{}:{}", shown_path(path), pinned.line);
}

}  // namespace millrace
