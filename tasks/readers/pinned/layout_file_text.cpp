// Prints a catalogue as a layout file.
#include <fmt/core.h>

#include <algorithm>

#include "tasks/readers/keyed/key_rule.h"
#include "tasks/readers/layout/layout.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/readers/pinned/layout_file.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::string_view kLayoutPreface =
    R"(# Pins automatic tables: give it as `layout:` in a step, or as --layout to `millrace load`.
# Change a name or a type, or add `table: NAME` to an element that repeats.
)";

// YAML takes a longer key only after a question mark.
constexpr std::size_t kLongestPlainKey = 1000;

std::string layout_scalar(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || !is_ascii(c) ||
           std::string_view("_-./@*#").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::string_view("@*-#").find(text[0]) == std::string_view::npos &&
      std::ranges::all_of(text, is_plain) && lower(text) != "null")
    return std::string(text);
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    const bool is_control = is_ascii(c) && (c < ' ' || c == '\x7f');
    quoted += is_control ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

class LayoutPrinter {
 public:
  explicit LayoutPrinter(const std::vector<PathEntry>& entries) : layout_(entries, nullptr) {}

  std::string run() {
    std::string text = fmt::format("{}version: {}\n", kLayoutPreface, kLayoutFileVersion);
    for (const std::string_view section : {"xml", "json", "csv"}) {
      std::string lines;
      for (const int root : layout_[kNoNode].children) {
        if (section_of(layout_[root].entry) == section) print_tree(root, lines);
      }
      if (!lines.empty()) text += fmt::format("{}:\n{}", section, lines);
    }
    return text;
  }

 private:
  static std::string_view section_of(const PathEntry& root) {
    if (root.space != kJsonSpace) return "xml";
    return root.header_lines.empty() ? "json" : "csv";
  }

  void print_tree(int node, std::string& lines) const {
    const PathEntry& entry = layout_[node].entry;
    const std::string key = layout_scalar(entry.path + (layout_[node].is_recurrence() ? "/" : ""));
    lines += fmt::format(
        fmt::runtime(key.size() > kLongestPlainKey ? "  ? {}\n  : {{{}}}\n" : "  {}: {{{}}}\n"),
        key, join(settings_of(node), ", "));
    for (const int child : layout_[node].children) print_tree(child, lines);
  }

  std::vector<std::string> settings_of(int node) const {
    const PathEntry& entry = layout_[node].entry;
    std::vector<std::string> settings;
    const auto add = [&](std::string_view name, const std::string& value) {
      if (!value.empty()) settings.push_back(fmt::format("{}: {}", name, layout_scalar(value)));
    };
    add("table", entry.rows_table);
    if (layout_[node].is_recurrence()) add("same_as", layout_[entry.same_as].entry.path);
    if (const auto rule = key_rule_of(entry)) add("keys", names_of(*rule)[static_cast<int>(*rule)]);
    if (!entry.column.empty()) {
      add("column", entry.column);
      add("type", entry.type.name());
      if (entry.table != layout_[layout_.owner(node)].entry.rows_table) add("in", entry.table);
    }
    if (entry.parent != kNoNode && (layout_[node].is_table() || layout_[node].is_recurrence())) {
      add("parent", target_path(node, kParentLink));
      if (entry.links.size() > 1) settings.push_back("links: {" + further_links(node) + "}");
    }
    add("ordered", entry.keeps_order ? "true" : "");
    add("header", entry.header);
    if (!entry.header_lines.empty()) settings.push_back("headers: [" + header_lines(entry) + "]");
    return settings;
  }

  std::string target_path(int node, const std::string& link) const {
    return layout_[layout_.link_target(node, link)].entry.path;
  }

  std::string further_links(int node) const {
    std::vector<std::string> links;
    for (const auto& [column, table] : layout_[node].entry.links) {
      if (column != kParentLink)
        links.push_back(fmt::format("{}: {}", column, layout_scalar(target_path(node, column))));
    }
    return join(links, ", ");
  }

  std::string header_lines(const PathEntry& table) const {
    std::vector<std::string> lines;
    for (const std::vector<int>& columns : table.header_lines) {
      std::vector<std::string> names;
      names.reserve(columns.size());
      for (const int column : columns) names.push_back(layout_scalar(layout_[column].entry.name));
      lines.push_back("[" + join(names, ", ") + "]");
    }
    return join(lines, ", ");
  }

  Layout layout_;
};

}  // namespace

std::string layout_file_text(const std::vector<PathEntry>& entries) {
  return LayoutPrinter(entries).run();
}

}  // namespace millrace
