#include "tasks/readers/draft/mapping_draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tasks/interface/outcome.h"
#include "tasks/readers/draft/yaml_text.h"
#include "tasks/readers/keyed/key_folding.h"
#include "tasks/readers/keyed/keyed_survey.h"
#include "tasks/readers/layout/entry_paths.h"
#include "tasks/readers/layout/growth.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/readers/layout/naming.h"
#include "tasks/readers/layout/survey.h"
#include "tasks/readers/mapping/path.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

bool has_child_elements(const Layout& layout, int node) {
  return std::ranges::any_of(layout[node].children,
                             [&](int child) { return !layout[child].entry.attribute; });
}

// The name that says what a node's values are. That of `<amount><value>` is its parent's.
std::string telling_name(const Layout& layout, int node) {
  const PathEntry& entry = layout[node].entry;
  std::string name = snake_case(entry.name);
  const bool says_nothing = name == "value" || name == "item" || key_rule_of(entry);
  return says_nothing && entry.parent != kNoNode ? telling_name(layout, entry.parent) : name;
}

// As <order> in <orders> or <orderList>, and <InvoiceLine> are. A sample with only one of them
// would otherwise give a mapping that refuses most files of its feed.
bool is_named_as_one_of_many(const Layout& layout, int node) {
  const PathEntry& entry = layout[node].entry;
  if (entry.parent == kNoNode || !has_child_elements(layout, node)) return false;
  const std::string name = snake_case(entry.name);
  const std::string parent = snake_case(layout[entry.parent].entry.name);
  // Ntry and TxDtls are the entries and transactions of ISO 20022 statements.
  const bool is_line = name == "line" || name.ends_with("_line") || name.ends_with("_line_item") ||
                       name == "ntry" || name == "tx_dtls";
  return is_line || parent == name + "s" || parent == name + "es" || parent.ends_with("_list");
}

// The keys of an object that are no rows of its `*` node.
std::set<std::string> fields_beside(const Layout& layout, int any_key) {
  std::set<std::string> fields;
  for (const int sibling : layout[layout[any_key].entry.parent].children) {
    const PathEntry& entry = layout[sibling].entry;
    if (sibling != any_key && !entry.attribute) fields.insert(entry.name);
  }
  return fields;
}

// Gives `to` the node and its ancestors, and returns its index there.
int copy_path(const Layout& from, int node, Layout& to) {
  if (node == kNoNode) return kNoNode;
  return place_child(to, copy_path(from, from[node].entry.parent, to), from[node].entry);
}

}  // namespace

// A second reading of one sample adds nothing new to a survey, so `events` is never restarted.
void MappingDraft::parse(const Delivery& sample, const StopFlag& stop,
                         DocumentEvents& events) const {
  std::vector<char> buffer;
  Content content(sample, buffer, stop);
  DocumentParser(parser_).parse(
      content, [&]() -> DocumentEvents& { return events; }, nullptr);
}

void MappingDraft::find_keyed_objects(const std::vector<const Delivery*>& samples,
                                      const StopFlag& stop) {
  if (!is_json()) return;
  const ParseInto parse_all = [&](const std::function<DocumentEvents&()>& restart) {
    DocumentEvents& events = restart();
    for (const Delivery* sample : samples) {
      Outcome ignored;
      note_failure(ignored, [&] { parse(*sample, stop, events); });
    }
  };
  const KeyedSurvey survey(layout_, parse_all, [](const KeyedObject& /*object*/) { return true; });
  // That survey has folded recursion, which this draft may not want. So only its finds are kept.
  for (int node = 0; node < survey.layout.size(); ++node) {
    const PathEntry& entry = survey.layout[node].entry;
    if (const auto rule = key_rule_of(entry))
      add_any_key(layout_, copy_path(survey.layout, entry.parent, layout_),
                  {*rule, fields_beside(survey.layout, node)});
  }
}

void MappingDraft::add_sample(const Delivery& sample, const StopFlag& stop) {
  bool is_json_number = false;
  const auto note_type = [&](int node, StartTag::Type type) {
    is_json_number = type == StartTag::Type::number;
    if (type == StartTag::Type::object) empty_objects_.insert(node);
  };
  Survey survey(
      layout_,
      {.on_node = [&](int node, std::string_view uri) { uris_[node] = uri; },
       .on_type = note_type,
       .on_value = [&](int node,
                       std::string_view text) { guesses_[node].add(text, is_json_number); }},
      folds_recursion_);
  parse(sample, stop, survey);
}

bool MappingDraft::is_ambiguous() const {
  for (int node = 0; node < layout_.size(); ++node) {
    if (!layout_[node].recursive) continue;
    const PathEntry& folded = layout_[node].entry;
    std::vector<int> pending = layout_[folded.parent].children;
    std::set<int> seen;
    while (!pending.empty()) {
      const PathEntry& entry = layout_[pending.back()].entry;
      const int reached = entry.same_as != kNoNode ? entry.same_as : pending.back();
      pending.pop_back();
      if (entry.attribute || !seen.insert(reached).second) continue;
      if (entry.name == folded.name && reached != node) return true;
      std::ranges::copy(layout_[reached].children, std::back_inserter(pending));
    }
  }
  return false;
}

// The layout has the key of a `*` row as its attribute, which JSON has no other use for.
bool MappingDraft::is_key(int node) const {
  return is_json() && layout_[node].entry.attribute;
}

// The object's real fields, such as a total among dates, must not become rows too.
std::string MappingDraft::any_key_step(int node) const {
  std::string spelled = "*";
  for (const std::string& field : fields_beside(layout_, node))
    spelled += fmt::format("[name()!={}]", quoted_step(field));
  return spelled;
}

// A prefix is spelled only where a sibling has the same local name.
std::string MappingDraft::step(int node) {
  const PathEntry& entry = layout_[node].entry;
  if (key_rule_of(entry)) return any_key_step(node);
  if (is_json()) return spell_step(entry.name);
  const bool has_namesake =
      std::ranges::any_of(*layout_[entry.parent].children_by_name.find(entry.name), [&](int other) {
        const PathEntry& sibling = layout_[other].entry;
        return sibling.attribute == entry.attribute && sibling.space != entry.space;
      });
  std::string prefix;
  if (has_namesake) {
    prefix =
        prefixes_.try_emplace(uris_[node], fmt::format("n{}", prefixes_.size() + 1)).first->second +
        ":";
  }
  return (entry.attribute ? "@" : "") + prefix + spell_step(entry.name);
}

std::string MappingDraft::rows_path(int node) {
  if (node == kNoNode || layout_[node].entry.space == kJsonSpace) return "";
  return rows_path(layout_[node].entry.parent) + (layout_[node].recursive ? "//" : "/") +
         step(node);
}

std::string MappingDraft::column_path(int node, int owner) {
  if (node == owner) return ".";
  const int parent = layout_[node].entry.parent;
  return parent == owner ? step(node) : column_path(parent, owner) + "/" + step(node);
}

bool MappingDraft::is_json() const {
  return parser_.format == Format::json;
}

std::string MappingDraft::column_yaml(int node, int owner) {
  // As a date, a key refuses a later `total`, which would otherwise be one more row.
  if (is_key(node))
    return guesses_[node].type("").kind == Kind::date ? "{path: name(), type: date}" : "name()";
  const bool is_container = has_child_elements(layout_, node);
  std::string path = column_path(node, owner);
  if (is_json() && (is_container || empty_objects_.contains(node)))
    path = node == owner ? "text()" : path + "/text()";
  // The text of an XML element includes that of its children, and so has no type.
  if (is_container && !is_json()) return yaml_text(path);

  const TypeGuess& guess = guesses_[node];
  const ColumnType type =
      parser_.schema ? layout_[node].entry.type : guess.type(telling_name(layout_, node));
  if (type.kind == Kind::text) return yaml_text(path);
  const bool may_be_code = !parser_.schema && guess.may_be_code(type);
  return fmt::format("{{path: {}, type: {}{}}}", yaml_text(path), yaml_text(type.name()),
                     may_be_code ? ", leading_zeros: false" : "");
}

std::string MappingDraft::table_yaml(int owner, const std::string& indent) {
  std::string columns;
  for (int node = 0; node < layout_.size(); ++node) {
    const PathEntry& entry = layout_[node].entry;
    if (entry.column.empty() || layout_.owner(node) != owner) continue;
    // A container that was merely empty in a sample has no text of its own to map.
    if (has_child_elements(layout_, node) && !entry.mixed && !guesses_[node].has_values()) continue;
    const std::string line =
        fmt::format("{}      {}: {}\n", indent, yaml_text(entry.column), column_yaml(node, owner));
    columns.insert(is_key(node) ? 0 : columns.size(), line);
  }
  const std::string rows = rows_path(owner);
  return fmt::format("{0}  {1}:\n{0}    rows: {2}\n{0}    columns:{3}\n{4}", indent,
                     yaml_text(layout_[owner].entry.rows_table),
                     yaml_text(rows.empty() ? "/" : rows), columns.empty() ? " {}" : "", columns);
}

MappingDraft::Result MappingDraft::finish(const std::string& indent) {
  const std::vector<int> roots = layout_[kNoNode].children;
  if (roots.empty()) throw Error("the samples hold no record; give one that does");
  // JSON shows its lists, and a schema says what repeats.
  for (int node = 0; node < layout_.size() && !is_json() && !parser_.schema; ++node)
    layout_[node].repeats |= is_named_as_one_of_many(layout_, node);
  name_layout(layout_);
  std::string tables = indent + "tables:\n";
  for (int node = 0; node < layout_.size(); ++node) {
    if (layout_[node].is_table()) tables += table_yaml(node, indent);
  }
  std::string namespaces = prefixes_.empty() ? "" : indent + "namespaces:\n";
  for (const auto& [uri, prefix] : prefixes_) {
    namespaces += fmt::format("{}  {}: {}\n", indent, prefix, yaml_text(uri));
  }
  return {layout_[roots[0]].entry.rows_table, namespaces + tables};
}

}  // namespace millrace
