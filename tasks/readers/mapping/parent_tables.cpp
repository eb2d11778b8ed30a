#include "tasks/readers/mapping/parent_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace millrace {
namespace {

using Steps = std::span<const PathStep>;

bool may_be_same(const NameTest& a, const NameTest& b) {
  return (!a.local || !b.local || a.local == b.local) &&
         (!a.space || !b.space || a.space == b.space);
}

// Whether some document has an element on `inner` strictly inside one on `outer`.
bool may_enclose(Steps outer, Steps inner) {
  if (inner.empty()) return false;
  if (outer.empty() || inner[0].any_depth) return true;
  const bool by_this_step =
      may_be_same(outer[0].name, inner[0].name) && may_enclose(outer.subspan(1), inner.subspan(1));
  return by_this_step || (outer[0].any_depth && may_enclose(outer, inner.subspan(1)));
}

bool is_prefix(Steps outer, Steps inner) {
  return outer.size() < inner.size() && std::equal(outer.begin(), outer.end(), inner.begin());
}

}  // namespace

std::vector<std::size_t> parent_tables(std::size_t table,
                                       const std::vector<Named<TableSettings>>& tables,
                                       const std::vector<Path>& rows) {
  const Steps own = rows[table].steps;
  if (const auto& named = tables[table].value.parent) {
    std::vector<std::string> names;
    names.reserve(tables.size() + 1);
    for (const auto& other : tables) names.push_back(other.name);
    names.emplace_back("none");
    const std::size_t parent = choose(named->text, names);
    if (parent == tables.size()) return {};
    if (may_enclose(rows[parent].steps, own)) return {parent};
    throw Error(fmt::format("the rows of '{}' do not lie inside those of '{}'", tables[table].name,
                            named->text));
  }

  std::vector<std::size_t> parents;
  for (std::size_t other = 0; other < tables.size(); ++other) {
    if (may_enclose(rows[other].steps, own)) parents.push_back(other);
  }
  // A table is never the nearest if another always lies between.
  const std::vector<std::size_t> all = parents;
  std::erase_if(parents, [&](std::size_t outer) {
    const bool fixed_depth = std::ranges::none_of(own, &PathStep::any_depth);
    return fixed_depth && std::ranges::any_of(all, [&](std::size_t between) {
             return is_prefix(rows[outer].steps, rows[between].steps) &&
                    is_prefix(rows[between].steps, own);
           });
  });

  // An upsert removes the row's children, so which twin owns them must not be left to chance.
  for (const std::size_t a : parents) {
    for (const std::size_t b : parents) {
      if (a == b || rows[a].steps != rows[b].steps || tables[a].value.key.empty()) continue;
      throw Error(fmt::format("the rows of '{}' lie inside both '{}' and '{}'; set its `parent`",
                              tables[table].name, tables[a].name, tables[b].name));
    }
  }
  return parents;
}

}  // namespace millrace
