#include "tasks/readers/keyed/keyed_survey.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <exception>

#include "tasks/readers/keyed/key_folding.h"
#include "tasks/readers/layout/entry_paths.h"

namespace millrace {
namespace {

// What one survey has seen besides the shape.
struct Sightings {
  Survey::Observer observer() {
    return {.on_value =
                [this](int node, std::string_view /*text*/) {
                  const auto index = static_cast<std::size_t>(node);
                  if (index >= has_text.size()) has_text.resize(index + 1);
                  has_text[index] = true;
                },
            .on_new_key = [this](int object) { with_new_keys.insert(object); }};
  }

  std::set<int> with_new_keys;  // objects
  std::vector<bool> has_text;   // by node
};

bool holds_object(const LayoutNode& node) {
  return node.is_recurrence() || !node.children.empty();
}

std::vector<Member> members_of(const Layout& layout, int object, const Sightings& seen) {
  std::vector<Member> members;
  for (const int child : layout[object].children) {
    const LayoutNode& node = layout[child];
    if (node.entry.attribute) continue;
    const auto index = static_cast<std::size_t>(child);
    // What earlier files had there is not known, and is rarely just null.
    const bool has_text =
        !node.entry.column.empty() || (index < seen.has_text.size() && seen.has_text[index]);
    Member& member =
        members.emplace_back(Member{node.entry.name, holds_object(node), node.repeats, has_text});
    for (const int field : layout[node.is_recurrence() ? node.entry.same_as : child].children) {
      if (layout[field].entry.attribute) continue;
      member.fields.push_back(field == layout[child].any_key ? "#" : layout[field].entry.name);
    }
  }
  return members;
}

std::optional<KeyVerdict> judge_new_keys(const Layout& layout, int node, const Sightings& seen) {
  if (layout[node].any_key != kNoNode || !seen.with_new_keys.contains(node)) return std::nullopt;
  return judge_keys(layout[node].entry.name, members_of(layout, node, seen));
}

KeyedObject keyed_object(const Layout& layout, int object, KeyVerdict verdict) {
  KeyedObject found{.verdict = std::move(verdict)};
  for (int node = object; node != kNoNode; node = layout[node].entry.parent)
    found.steps.push_back(layout[node].entry);
  std::ranges::reverse(found.steps);
  return found;
}

// Only the outermost ones, since what lies below them is yet to be seen together.
void find_keyed(const Layout& layout, int node, const Sightings& seen,
                const std::function<bool(const KeyedObject&)>& may_be_keyed,
                std::vector<KeyedObject>& found) {
  if (auto verdict = judge_new_keys(layout, node, seen)) {
    KeyedObject object = keyed_object(layout, node, std::move(*verdict));
    if (may_be_keyed(object)) return found.push_back(std::move(object));
  }
  for (const int child : layout[node].children)
    find_keyed(layout, child, seen, may_be_keyed, found);
}

Layout with_keyed_objects(Layout layout, const std::vector<KeyedObject>& objects) {
  for (const KeyedObject& object : objects) {
    int node = kNoNode;
    for (const PathEntry& step : object.steps) node = place_child(layout, node, step);
    add_any_key(layout, node, object.verdict);
  }
  return layout;
}

// Returns the fault if the survey ended at the limit of paths. What it saw until then is evidence.
std::exception_ptr survey_once(const Layout& start, const ParseInto& parse, Layout& layout,
                               Sightings& seen) {
  Survey survey(layout, seen.observer());
  try {
    parse([&]() -> DocumentEvents& {
      layout = start;
      seen = {};
      return survey;
    });
  } catch (const BadData&) {
    if (layout.size() < layout.policy().max_paths()) throw;
    return std::current_exception();
  }
  return nullptr;
}

}  // namespace

int KeyedObject::find_in(const Layout& layout) const {
  int node = kNoNode;
  for (const PathEntry& step : steps) {
    node = find_child(layout, node, step);
    if (node == kNoNode) break;
  }
  return node;
}

std::vector<int> data_keys(const Layout& layout, int object, const KeyVerdict& verdict) {
  std::vector<int> keys;
  if (object == kNoNode) return keys;
  for (const int child : layout[object].children) {
    const PathEntry& entry = layout[child].entry;
    if (!entry.attribute && entry.header.empty() && !verdict.fields.contains(entry.name) &&
        is_row_key(verdict.rule, entry.name, holds_object(layout[child])))
      keys.push_back(child);
  }
  return keys;
}

SurveyedAdditions survey_additions(Layout& layout, const ParseInto& parse) {
  const int known = layout.size();
  std::set<int> touched;
  std::optional<std::size_t> reading;
  Sightings seen;
  Survey::Observer observer = seen.observer();
  observer.on_node = [&](int node, std::string_view /*uri*/) { touched.insert(node); };
  observer.on_new_order = [&](int node) { touched.insert(node); };
  observer.on_headers_consulted = [&] { reading = reading.value_or(0); };
  observer.on_value = [&, note_text = observer.on_value](int node, std::string_view text) {
    note_text(node, text);
    if (reading) boost::hash_combine(*reading, std::pair(node, text));
  };
  observer.on_reshape = [known](int node) {
    if (node < known) throw LayoutOutgrown();
  };
  Survey survey(layout, std::move(observer));
  parse([&]() -> DocumentEvents& {
    // The parser starts again, and there is no copy of the layout to go back to.
    if (!touched.empty()) throw LayoutOutgrown();
    seen = {};
    reading.reset();
    return survey;
  });
  // A schema's nodes are taken away again if they prove too many.
  touched.erase(touched.lower_bound(layout.size()), touched.end());
  for (const int object : seen.with_new_keys) {
    if (judge_new_keys(layout, object, seen)) throw LayoutOutgrown();
  }
  return {std::move(touched), reading};
}

KeyedSurvey::KeyedSurvey(const Layout& known, const ParseInto& parse,
                         const std::function<bool(const KeyedObject&)>& may_be_keyed)
    : layout(known) {
  for (std::vector<KeyedObject> objects;;) {
    Sightings seen;
    const std::exception_ptr fault =
        survey_once(with_keyed_objects(known, objects), parse, layout, seen);
    std::vector<KeyedObject> found;
    if (!seen.with_new_keys.empty()) find_keyed(layout, kNoNode, seen, may_be_keyed, found);
    if (found.empty() && fault) std::rethrow_exception(fault);
    if (found.empty()) return;
    for (KeyedObject& object : found) {
      if (!data_keys(known, object.find_in(known), object.verdict).empty()) {
        to_fold = std::move(object);
        return;
      }
      std::erase_if(objects, [&](const KeyedObject& inner) {
        return inner.path().starts_with(object.path() + "/");
      });
      objects.push_back(std::move(object));
    }
  }
}

}  // namespace millrace
