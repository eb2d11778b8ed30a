#include "tasks/readers/layout/survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/readers/keyed/key_rule.h"
#include "tasks/readers/layout/entry_paths.h"
#include "tasks/readers/layout/header_match.h"
#include "tasks/readers/layout/json_values.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// Larger schemas, like camt's and UBL's, allow far more than any sender uses.
constexpr int kMostPathsLaidOutAhead = 500;

// The namespace that a node is in: its own, or the one that it inherits.
std::string_view effective_space(const Layout& layout, int node, std::string_view own) {
  for (; own.empty() && node != kNoNode; node = layout[node].entry.parent) {
    if (!key_rule_of(layout[node].entry)) own = layout[node].entry.space;
  }
  return own;
}

}  // namespace

LayoutNode& Survey::reshape(int node) {
  if (observer_.on_reshape) observer_.on_reshape(node);
  return layout_[node];
}

int Survey::missing_node(const Child& child) {
  const int same_as = child.container && folds_recursion_ ? recurring_ancestor(child) : kNoNode;
  if (const auto* namesakes = layout_[child.parent].children_by_name.find(child.name)) {
    // A former plain value may now have children without being a recurrence.
    for (const int node : *namesakes) {
      const PathEntry& entry = layout_[node].entry;
      if (entry.attribute == child.attribute && entry.space == child.space &&
          entry.same_as == same_as) {
        return node;
      }
    }
  }
  if (facts().json && child.parent != kNoNode && observer_.on_new_key)
    observer_.on_new_key(child.parent);
  const int node = add(child, same_as);
  if (child.parent == kNoNode && layout_[node].model != nullptr) {
    const Layout bare = layout_;
    int room = kMostPathsLaidOutAhead;
    add_declared(node, namespace_family(child.uri), room);
    if (room < 0) layout_ = bare;
  }
  return node;
}

void Survey::missing_order(int earlier, int node, bool comes_again) {
  const std::size_t index = layout_[node].sibling_index;
  if (comes_again || (index < kOrderedSiblings && layout_[earlier].predecessors[index])) {
    reshape(layout_[node].entry.parent).entry.keeps_order = true;
    return;
  }
  layout_[node].entry.follows.push_back(earlier);
  layout_.add_predecessor(node, earlier);
  if (observer_.on_new_order) observer_.on_new_order(node);
}

const KnownHeaders& Survey::known_headers() {
  if (observer_.on_headers_consulted) observer_.on_headers_consulted();
  return LayoutWalk::known_headers();
}

std::optional<TableNames> Survey::name_table(const TableHead& head) {
  HeaderMatch match = match_headers(layout_, head);
  const bool is_new_line = !match.is_in(layout_);
  for (const int column : match.columns) {
    if (column != kNoNode && layout_[column].entry.header.empty()) reshape(column);
  }
  match.add_to(layout_, head, [&](const HeaderMatch::NewNode& node) {
    const std::string_view space = node.parent == kNoNode ? kJsonSpace : "";
    return add({node.parent, node.name, space, "", false, false}, kNoNode, node.header);
  });
  if (is_new_line && observer_.on_new_order) observer_.on_new_order(match.root);
  return match.names(layout_);
}

int Survey::recurring_ancestor(const Child& child) const {
  const std::string_view space = effective_space(layout_, child.parent, child.space);
  const Declaration* declared = layout_.declaration(child.parent, child.name, false);
  for (int node = child.parent; node != kNoNode; node = layout_[node].entry.parent) {
    const LayoutNode& above = layout_[node];
    const bool same_type = declared == nullptr || declared->content == above.model;
    if (above.entry.name == child.name && above.entry.space != kJsonSpace &&
        !key_rule_of(above.entry) && same_type && effective_space(layout_, node, "") == space) {
      return node;
    }
  }
  return kNoNode;
}

int Survey::add(const Child& child, int same_as, const std::string& header) {
  const std::string path = layout_[child.parent].entry.path + "/" +
                           step_of({.name = std::string(child.name),
                                    .space = std::string(child.space),
                                    .attribute = child.attribute});
  if (const int limit = layout_.policy().max_paths(); layout_.size() >= limit) {
    throw OverLimit(
        fmt::format("{} would pass the limit of {} distinct paths", path, grouped(limit)),
        "Names that are really data need * in a mapping, or for JSON in a layout file.",
        facts().position());
  }
  const int node = layout_.add({.parent = child.parent,
                                .name = std::string(child.name),
                                .space = std::string(child.space),
                                .attribute = child.attribute,
                                .path = path,
                                .type = {keeps_json_types() ? Kind::any : Kind::text},
                                .same_as = same_as,
                                .header = header});
  if (observer_.on_node) observer_.on_node(node, child.uri);
  const Declaration* declared = layout_.declaration(child.parent, child.name, child.attribute);
  if (same_as != kNoNode) {
    reshape(same_as).repeats = true;
  } else if (declared != nullptr) {
    layout_[node].repeats = declared->repeats;
    layout_[node].entry.type = declared->content->value.value_or(ColumnType());
  }
  return node;
}

// Adds everything that the schema allows below `node`. Gives up once `room` is negative.
void Survey::add_declared(int node, std::string_view family, int& room) {
  const ContentModel* model = layout_[node].model;
  if (model == nullptr) return;
  layout_[node].has_value = model->value.has_value();
  layout_[node].entry.mixed =
      model->value && !std::ranges::all_of(model->children, &Declaration::attribute);
  for (const Declaration& declared : model->children) {
    if (--room < 0) return;
    const std::string own(declared.space.empty() ? family : namespace_family(declared.space));
    const bool inherits = declared.attribute ? declared.space.empty() : own == family;
    const Child child{node,           declared.name,      inherits ? "" : std::string_view(own),
                      declared.space, declared.attribute, !declared.content->children.empty()};
    const int added = missing_node(child);
    if (!layout_[added].is_recurrence()) add_declared(added, own, room);
  }
}

void Survey::value(int node, std::optional<std::string_view> text) {
  if (observer_.on_type) observer_.on_type(node, json_type());
  if (!text) return;
  if (keeps_json_types())
    layout_[node].value_kind = widened_for(layout_[node].value_kind, json_type(), *text);
  if (observer_.on_value) observer_.on_value(node, *text);
}

}  // namespace millrace
