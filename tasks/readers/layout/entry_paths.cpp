#include "tasks/readers/layout/entry_paths.h"

#include <fmt/core.h>

#include "tasks/readers/keyed/key_rule.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/readers/mapping/path.h"

namespace millrace {
namespace {

bool skip_mark(std::string_view& rest, char mark) {
  if (!rest.starts_with(mark)) return false;
  rest.remove_prefix(1);
  return true;
}

std::string take_until(std::string_view& rest, char mark) {
  std::string taken(rest.substr(0, rest.find(mark)));
  rest.remove_prefix(taken.size());
  return taken;
}

// `rest` starts after the opening quote.
std::string take_quoted(std::string_view& rest) {
  std::string name;
  for (;; name += '\'') {
    name += take_until(rest, '\'');
    if (!skip_mark(rest, '\'')) throw Error("a quote in this path is not closed");
    if (!skip_mark(rest, '\'')) return name;
  }
}

PathEntry take_step(std::string_view& rest) {
  PathEntry step{.attribute = skip_mark(rest, '@')};
  if (skip_mark(rest, '{')) {
    const std::string uri = take_until(rest, '}');
    if (!skip_mark(rest, '}')) throw Error("a { in this path is not closed");
    step.space = uri.starts_with('=') ? uri : namespace_family(uri);
  }
  if (skip_mark(rest, '\'')) {
    step.name = take_quoted(rest);
    return step;
  }
  step.name = take_until(rest, '/');
  if (step.name.empty() || step.name == "." || step.name == "..")
    throw Error("each step of a path is a name; write the path out from the root");
  if (step.name == kAnyKey) step.space = space_for(KeyRule::all);
  return step;
}

}  // namespace

std::string step_of(const PathEntry& entry) {
  if (key_rule_of(entry) || entry.space == kOrderSpace) return entry.name;
  const bool foreign = !entry.space.empty() && entry.space != kJsonSpace;
  return fmt::format("{}{}{}", entry.attribute ? "@" : "",
                     foreign ? fmt::format("{{{}}}", entry.space) : "", spell_step(entry.name));
}

std::vector<PathEntry> steps_in(std::string_view path) {
  std::vector<PathEntry> steps;
  do {
    if (!skip_mark(path, '/')) throw Error("a path starts with /, and has one between its steps");
    if (!steps.empty() && steps.back().attribute) throw Error("nothing lies inside an attribute");
    steps.push_back(take_step(path));
  } while (!path.empty());
  return steps;
}

int find_child(const Layout& layout, int parent, const PathEntry& like, int same_as) {
  if (key_rule_of(like)) return layout[parent].any_key;
  const auto* namesakes = layout[parent].children_by_name.find(like.name);
  if (namesakes == nullptr) return kNoNode;
  for (const int node : *namesakes) {
    const PathEntry& entry = layout[node].entry;
    if (entry.attribute == like.attribute && entry.space == like.space && entry.same_as == same_as)
      return node;
  }
  return kNoNode;
}

int place_child(Layout& layout, int parent, const PathEntry& like, int same_as) {
  if (const int node = find_child(layout, parent, like, same_as); node != kNoNode) return node;
  return layout.add({.parent = parent,
                     .name = like.name,
                     .space = like.space,
                     .attribute = like.attribute,
                     .path = layout[parent].entry.path + "/" + step_of(like),
                     .same_as = same_as});
}

}  // namespace millrace
