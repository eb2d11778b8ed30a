#include "tasks/http/rest/rest_policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "tasks/readers/layout/naming.h"

namespace millrace {
namespace {

constexpr std::size_t kMaxRestColumns = 1900;
constexpr std::size_t kMaxRestTables = 1000;

std::string name_for(const std::string& field_path) {
  std::vector<std::string> words;
  for (const std::string_view key : split(field_path, '\n')) {
    if (!key.empty()) words.push_back(snake_case(key));
  }
  return words.empty() ? "value" : join(words, "_");
}

std::string first_free(const std::string& wanted,
                       const std::function<bool(const std::string&)>& is_taken) {
  std::string name = wanted;
  for (int number = 2; is_taken(name); ++number) name = fmt::format("{}_{}", wanted, number);
  return name;
}

// Adds the name unless it is there, in any case, and returns its index.
std::size_t place_among(std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find_if(
      names, [&](const std::string& each) { return equal_ignoring_case(each, name); });
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  names.push_back(name);
  return names.size() - 1;
}

// The first value below `parent` that name_for() would give this name.
const Element* field_named(const Element& parent, std::string_view name) {
  for (const Element& child : parent.children) {
    if (child.form != StartTag::Form::single) continue;
    const std::string words = snake_case(child.name);
    if (child.is_value() && words == name) return &child;
    if (!name.starts_with(words + "_")) continue;
    if (const Element* field = field_named(child, name.substr(words.size() + 1))) return field;
  }
  return nullptr;
}

}  // namespace

std::size_t key_digest(const Element& record, const std::vector<std::string>& key) {
  std::string values;
  for (const std::string& column : key) {
    const Element* field = field_named(record, snake_case(column));
    if (field == nullptr) return record.digest();
    values += fmt::format("{} {}:{}", field->type == StartTag::Type::text, field->text.size(),
                          field->text);
  }
  return std::hash<std::string>()(values);
}

bool KeyColumns::inherits(const std::string& name) const {
  return std::ranges::any_of(inherited, [&](const Inherited& each) {
    return equal_ignoring_case(names[each.column], name);
  });
}

std::string RestPolicy::name_table(const Layout& layout, int node, TakenNames& taken) const {
  if (taken.size() >= kMaxRestTables) {
    throw Error(
        "the records need more than the limit of 1,000 tables; point `records` at a list of "
        "records that are alike");
  }
  const PathEntry& list = layout[node].entry;
  const std::string name =
      first_free(layout[list.parent].entry.rows_table + "__" + name_for(list.name),
                 [&](const std::string& each) { return taken.contains(each) || was_stored(each); });
  return *taken.insert(name).first;
}

std::string RestPolicy::name_column(const Layout& layout, int node, int owner,
                                    TakenNames& taken) const {
  KeyColumns key = key_of(layout, owner);
  for (const KeyColumns::Inherited& inherited : key.inherited)
    taken.insert(key.names[inherited.column]);
  const auto unfilled = std::ranges::count_if(
      key.names, [&](const std::string& each) { return !taken.contains(each); });
  if (taken.size() + static_cast<std::size_t>(unfilled) >= kMaxRestColumns) {
    throw Error(
        fmt::format("{} needs more than the limit of 1,900 columns; if its records are the values "
                    "of an object, end `records` with /*",
                    layout[owner].entry.rows_table));
  }
  const std::string name = first_free(
      name_for(layout[node].entry.name),
      [&](const std::string& each) { return taken.contains(each) || key.inherits(each); });
  // The database ignores case, so a column of the key keeps its own spelling.
  const std::size_t place = place_among(key.names, name);
  return *taken.insert(key.names[place]).first;
}

int RestPolicy::parent_of(const Layout& layout, int node) const {
  if (layout[node].entry.parent != kNoNode) return layout[node].entry.parent;
  const std::vector<Named<Endpoint>>& endpoints = settings_.endpoints;
  const std::optional<PlacedText>& parent = endpoints[static_cast<std::size_t>(node)].value.parent;
  if (!parent) return kNoNode;
  return static_cast<int>(std::ranges::find(endpoints, parent->text, &Named<Endpoint>::name) -
                          endpoints.begin());
}

KeyColumns RestPolicy::key_of(const Layout& layout, int node) const {
  const std::vector<std::string> declared = declared_key(layout, node);
  KeyColumns key;
  if (const int parent = parent_of(layout, node); parent != kNoNode) {
    const KeyColumns above = key_of(layout, parent);
    const std::string& parent_name = layout[parent].entry.rows_table;
    if (!declared.empty() && above.own.empty()) {
      throw Error(fmt::format("the key of {} counts among one parent's rows; give {} a key too",
                              layout[node].entry.rows_table, parent_name));
    }
    for (const KeyColumns::Inherited& inherited : above.inherited)
      key.inherited.push_back(
          {place_among(key.names, above.names[inherited.column]), inherited.column});
    for (const std::size_t column : above.own)
      key.inherited.push_back(
          {place_among(key.names, parent_name + "_" + above.names[column]), column});
  }
  for (const std::string& name : declared)
    key.own.push_back(place_among(key.names, snake_case(name)));
  return key;
}

std::vector<std::string> RestPolicy::declared_key(const Layout& layout, int node) const {
  int root = node;
  while (layout[root].entry.parent != kNoNode) root = layout[root].entry.parent;
  const Named<Endpoint>& endpoint = settings_.endpoints[static_cast<std::size_t>(root)];
  if (node == root) return endpoint.value.key;

  const std::string& table = layout[node].entry.rows_table;
  std::vector<std::string> key;
  for (const auto& list : endpoint.value.list_keys) {
    if (table == list.name || table == endpoint.name + "__" + list.name) key = list.value;
  }
  return key;
}

}  // namespace millrace
