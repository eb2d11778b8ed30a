#include "tasks/readers/layout/layout_walk.h"

#include <algorithm>
#include <utility>

#include "tasks/readers/keyed/key_rule.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// A parser gives the same view for a namespace for as long as that is in force.
bool has_same_space(const Name& one, const Name& other) {
  return one.space.data() == other.space.data() && one.space.size() == other.space.size();
}

}  // namespace

void LayoutWalk::begin_document(const DocumentFacts& facts) {
  facts_ = facts;
  needs_lines_ = needs_lines();
  frames_.resize(kMaxNesting + 3);
  depth_ = overflowed_depth_ = 0;
  collectors_ = 0;
  in_empty_list_ = false;
  text_.clear();
  if (namespaces_.size() > 1000) namespaces_.clear();
  frames_[0].space = namespace_of("");
  frames_[0].family = &frames_[0].space->family;
}

const LayoutWalk::Namespace* LayoutWalk::namespace_of(std::string_view uri) {
  const auto [found, added] = namespaces_.try_emplace(uri_.assign(uri));
  if (added) found->second = {namespace_family(uri), "=" + uri_};
  return &found->second;
}

// Something lies inside the innermost element, so that is no leaf.
[[gnu::always_inline]] inline void LayoutWalk::note_child(Frame& parent) {
  if (depth_ == 0) {
    parent.seen.clear();
  } else if (!std::exchange(parent.has_children, true)) {
    if (parent.node == kNoNode) enter(depth_, true);
    parent.collects = layout_[parent.node].entry.mixed;
    collectors_ += parent.collects ? 1 : 0;
    if (collectors_ == 0) text_.clear();
  }
}

void LayoutWalk::start(const StartTag& tag) {
  if (tag.form == StartTag::Form::empty_list && !is_data_key(tag)) return note_empty_list(tag.name);
  Frame& parent = frames_[depth_];
  note_child(parent);
  const bool is_key = layout_[parent.node].any_key != kNoNode && is_data_key(tag);
  Frame& frame = frames_[++depth_];
  frame.name = tag.name;
  frame.space = has_same_space(tag.name, parent.name) ? parent.space : namespace_of(tag.name.space);
  frame.family = tag.name.space.empty() ? parent.family : &frame.space->family;
  frame.node = kNoNode;
  frame.text_start = text_.size();
  frame.listed = tag.form == StartTag::Form::list_item;
  frame.nil = tag.nil;
  frame.type = tag.type;
  frame.line = needs_lines_ ? static_cast<std::uint32_t>(facts_.start_of(tag).line) : 0;
  frame.has_attributes = frame.has_children = frame.has_text = frame.collects = false;
  if (is_key) return enter_key(tag);

  for (const Attribute& attribute : tag.attributes) {
    if (attribute.is_nil_flag()) continue;
    if (!std::exchange(frame.has_attributes, true)) enter(depth_, true);
    const Namespace* space =
        attribute.name.space.empty() ? frames_[0].space : namespace_of(attribute.name.space);
    store(find(frame, attribute.name, space, Role::attribute, false), attribute.value);
  }
}

[[gnu::always_inline]] inline LayoutWalk::Seen& LayoutWalk::seen(Frame& parent, int node) {
  const std::size_t index = layout_[node].sibling_index;
  if (index >= parent.seen.size()) parent.seen.resize(layout_[parent.node].children.size());
  return parent.seen[index];
}

// True if the tag is a key that stands for a row of the present object's `*`.
bool LayoutWalk::is_data_key(const StartTag& tag) const {
  const Frame& frame = frames_[depth_];
  int object = frame.node;
  // An empty list alone does not make an object enter its node.
  if (object == kNoNode && depth_ > 0) {
    const auto* namesakes =
        layout_[frames_[depth_ - 1].node].children_by_name.find(frame.name.local);
    if (namesakes == nullptr) return false;
    for (const int node : *namesakes) {
      if (layout_[layout_.row_node(node)].any_key != kNoNode) object = layout_.row_node(node);
    }
  }
  const int any_key = layout_[object].any_key;
  if (any_key == kNoNode) return false;
  const auto* fields = layout_[object].children_by_name.find(tag.name.local);
  const bool holds_object = tag.type == StartTag::Type::object;
  // A key that was once null or a plain value, and so became a field, is still a row as an object.
  const auto is_field = [&](int index) {
    const LayoutNode& node = layout_[index];
    const bool is_plain_value = node.has_value && node.children.empty();
    return index != any_key && !node.entry.attribute && !(holds_object && is_plain_value);
  };
  return (fields == nullptr || std::ranges::none_of(*fields, is_field)) &&
         is_row_key(*key_rule_of(layout_[any_key].entry), tag.name.local, holds_object);
}

void LayoutWalk::enter_key(const StartTag& tag) {
  Frame& frame = frames_[depth_];
  Frame& object = frames_[depth_ - 1];
  const int node = layout_[object.node].any_key;
  ++seen(object, node).count;
  frame.listed = true;
  // A key that holds nothing is a row all the same, and needs no column for its value.
  frame.has_attributes = frame.nil = tag.nil || tag.form == StartTag::Form::empty_list;
  enter_node(depth_, node);
  store(find(frame, {kKeyAttribute}, frames_[0].space, Role::attribute, false), tag.name.local);
}

void LayoutWalk::note_empty_list(const Name& name) {
  in_empty_list_ = true;
  Frame& parent = frames_[depth_];
  parent.nil = true;  // if that is all it has, it holds nothing
  if (!keeps_json_types_) return;
  if (parent.node == kNoNode) enter(depth_, true);
  const int node = find(parent, name, frames_[0].space, Role::list_item, false);
  --seen(parent, node).count;  // it has no item to count
  if (!layout_[node].repeats) missing_table(node);
}

// Returns the child's place among its siblings if that must be stored, and otherwise 0.
[[gnu::always_inline]] inline std::int64_t LayoutWalk::follow_order(Frame& parent, int node,
                                                                    bool comes_again) {
  const int earlier = std::exchange(parent.last_child, node);
  ++parent.children;
  if (layout_[parent.node].entry.keeps_order) return parent.children;
  if (earlier == kNoNode || earlier == node) return 0;
  const std::size_t index = layout_[earlier].sibling_index;
  if (comes_again || (index < kOrderedSiblings && !layout_[node].predecessors[index]))
    missing_order(earlier, node, comes_again);
  return 0;
}

int LayoutWalk::only_column(int parent, std::string_view name) const {
  if (keeps_json_types_ || layout_[parent].any_key != kNoNode) return kNoNode;
  const auto* namesakes = layout_[parent].children_by_name.find(name);
  if (namesakes == nullptr || namesakes->size() != 1) return kNoNode;
  const LayoutNode& node = layout_[namesakes->front()];
  const bool is_column = node.has_value && !node.repeats && !node.has_namesake_above &&
                         !node.entry.attribute && node.entry.space.empty();
  return is_column ? namesakes->front() : kNoNode;
}

// The node of a leaf that is only the value of a column which the layout has. Else kNoNode.
[[gnu::always_inline]] inline int LayoutWalk::known_column(const Frame& parent,
                                                           const StartTag& tag) const {
  if (depth_ == 0 || collectors_ > 0 || !tag.attributes.empty() ||
      !has_same_space(tag.name, parent.name))
    return kNoNode;
  return only_column(parent.node, tag.name.local);
}

// Most elements are the first of their name and give a column its value, which needs no frame.
void LayoutWalk::leaf(const StartTag& tag, std::string_view content) {
  Frame& parent = frames_[depth_];
  note_child(parent);
  const int node = known_column(parent, tag);
  if (node == kNoNode || is_blank(content) || content.size() > kMaxValueBytes ||
      seen(parent, node).count > 0)
    return DocumentEvents::leaf(tag, content);
  seen(parent, node) = {.count = 1, .space = parent.space};
  const std::int64_t place = facts_.json ? 0 : follow_order(parent, node, false);
  if (place != 0) order(node, place);
  value(node, content);
}

void LayoutWalk::enter(std::size_t depth, bool container) {
  const Frame& frame = frames_[depth];
  enter_node(depth, find(frames_[depth - 1], frame.name, frame.space,
                         frame.listed ? Role::list_item : Role::element, container));
}

void LayoutWalk::enter_node(std::size_t depth, int found) {
  Frame& frame = frames_[depth];
  Frame& parent = frames_[depth - 1];
  const bool recurs = layout_[found].is_recurrence();
  frame.node = recurs ? layout_[found].entry.same_as : found;
  frame.sibling_index = layout_[found].sibling_index;
  frame.seen.clear();
  frame.last_child = kNoNode;
  frame.children = 0;

  Seen& siblings = parent.seen[frame.sibling_index];
  // The keys of a JSON object have no order.
  frame.order = depth == 1 || facts_.json ? 0 : follow_order(parent, found, siblings.count > 1);
  // Of a key that JSON gives twice, the last value stands.
  const bool repeated = siblings.count > 1 && !keeps_json_types_;
  const bool certain = recurs || frame.listed || repeated || depth == 1;
  if (certain && !layout_[frame.node].repeats) missing_table(frame.node);
  frame.is_row = layout_[frame.node].repeats;
  if (frame.is_row) {
    begin_row({frame.node, recurs ? found : kNoNode, siblings.count, certain,
               std::exchange(siblings.dropped, false), frame.line, siblings.dropped_line,
               frame.order, siblings.dropped_order});
  } else if (frame.order != 0) {
    order(frame.node, frame.order);
  }
}

// Finds the child's node, and counts the occurrence.
int LayoutWalk::find(Frame& parent, const Name& name, const Namespace* space, Role role,
                     bool container) {
  const bool attribute = role == Role::attribute;
  const auto* namesakes = layout_[parent.node].children_by_name.find(name.local);
  Child child{parent.node, name.local, {}, name.space, attribute, container};
  if (parent.node == kNoNode) {
    if (facts_.json) child.space = kJsonSpace;
  } else if (keeps_json_types_) {
    if (role == Role::list_item) child.space = kListSpace;
  } else if (!name.space.empty() &&
             (attribute || (space != parent.space && space->family != *parent.family))) {
    child.space = space->family;
  }

  int node = kNoNode;
  if (namesakes != nullptr) {
    if (namesakes->size() > 1) {
      Child exactly = child;
      exactly.space = space->exact;
      node = pick(*namesakes, exactly);
    }
    if (node == kNoNode) node = pick(*namesakes, child);
    if (node != kNoNode) {
      Seen& siblings = seen(parent, node);
      if (siblings.count == 0 || siblings.space == space) {
        ++siblings.count;
        siblings.space = space;
        return node;
      }
      child.space = space->exact;
    }
  }
  node = missing_node(child);
  Seen& siblings = seen(parent, node);
  ++siblings.count;
  siblings.space = space;
  return node;
}

[[gnu::always_inline]] inline int LayoutWalk::pick(const std::vector<int>& namesakes,
                                                   const Child& child) const {
  for (const int index : namesakes) {
    const LayoutNode& node = layout_[index];
    if (node.entry.attribute != child.attribute || !same_name(node.entry.space, child.space))
      continue;
    if (!node.has_namesake_above) return index;
    // A plain value that shares an ancestor's name, like camt's Dt/Dt, is no recursion.
    const bool has_children = node.children.size() > (node.order_node != kNoNode ? 1U : 0U);
    const bool fits =
        child.container ? node.is_recurrence() || has_children : !node.is_recurrence();
    if (fits) return index;
  }
  return kNoNode;
}

void LayoutWalk::text(std::string_view piece) {
  Frame& frame = frames_[depth_];
  frame.has_text = frame.has_text || !is_blank(piece);
  if (frame.has_children && collectors_ == 0) return;
  if (text_.size() + piece.size() > kMaxValueBytes) {
    // The enclosing elements only matter if they turn out to have text of their own.
    if (frame.has_children) frame.text_start = text_.size();
    text_.erase(0, frame.text_start);
    overflowed_depth_ = frame.has_children ? depth_ : depth_ - 1;
    for (std::size_t depth = 1; depth <= depth_; ++depth) frames_[depth].text_start = 0;
    if (text_.size() + piece.size() > kMaxValueBytes) throw OverLimit::value(facts_.position());
  }
  text_.append(piece);
}

void LayoutWalk::end() {
  if (std::exchange(in_empty_list_, false)) return;
  Frame& frame = frames_[depth_];
  if (frame.node == kNoNode) enter(depth_, false);
  finish_value(frame);
  collectors_ -= frame.collects ? 1 : 0;
  if (collectors_ == 0) text_.clear();
  --depth_;
  overflowed_depth_ = std::min(overflowed_depth_, depth_);
  if (!frame.is_row || end_row()) return;
  Seen& siblings = frames_[depth_].seen[frame.sibling_index];
  siblings.dropped = true;
  siblings.dropped_line = frame.line;
  siblings.dropped_order = frame.order;
}

void LayoutWalk::finish_value(const Frame& frame) {
  if (frame.has_children && !frame.has_text) return;
  const std::string_view text =
      std::string_view(text_).substr(std::min(frame.text_start, text_.size()));
  if (frame.has_text) {
    if (frame.has_children && !frame.collects) missing_mixed(frame.node);
    if (depth_ <= overflowed_depth_) throw OverLimit::value(facts_.position());
    return store(frame.node, text);
  }
  if (keeps_json_types_ && frame.type == StartTag::Type::object) return;
  // What is left is a leaf that is blank, empty or nil.
  const ContentModel* model = layout_[frame.node].model;
  const bool is_string = facts_.json && frame.type == StartTag::Type::text;
  if ((depth_ == 1 && !is_string) || (model != nullptr && !model->value)) return present();
  if (frame.has_attributes && (frame.nil || text.empty())) return;
  store(frame.node, frame.nil ? std::nullopt : std::optional(text));
}

void LayoutWalk::store(int node, std::optional<std::string_view> text) {
  if (!layout_[node].has_value) missing_column(node);
  value(node, text);
}

}  // namespace millrace
