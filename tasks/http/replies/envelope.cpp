#include "tasks/http/replies/envelope.h"

#include <algorithm>
#include <map>

#include "tasks/http/client/url.h"
#include "tasks/http/replies/envelope_names.h"
#include "tasks/http/replies/page_urls.h"
#include "tasks/system/parsing.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// The names that lead from the top of the reply to its list. An empty one stands for any name.
using ListPath = std::vector<std::string>;

bool step_matches(const std::string& step, const Element& element) {
  return step.empty() ? !element.name.starts_with('@') : element.name == step;
}

// The number of items in each of an element's lists. XML shows a list only by repeating a name.
std::map<std::string_view, std::int64_t> lists_in(const Element& parent) {
  std::map<std::string_view, std::int64_t> lists;
  const Element* previous = nullptr;
  for (const Element& child : parent.children) {
    if (child.form != StartTag::Form::single) {
      lists[child.name] += child.form == StartTag::Form::list_item ? 1 : 0;
    } else if (previous != nullptr && previous->name == child.name) {
      ++lists.try_emplace(child.name, 1).first->second;
    }
    previous = &child;
  }
  return lists;
}

// Something with an id is a thing of its own, such as an order, and its `total` counts no records.
bool has_own_id(const Element& element) {
  return std::ranges::any_of(element.children, [](const Element& child) {
    return child.is_value() && EnvelopeName(child.name, "").is_id();
  });
}

struct FoundList {
  ListPath path;
  std::int64_t items = 0;
};

// The longest list of objects, at any depth.
std::optional<FoundList> longest_list_in(const Element& parent) {
  const auto lists = lists_in(parent);
  std::optional<FoundList> longest;
  for (const Element& child : parent.children) {
    std::optional<FoundList> found;
    if (const auto list = lists.find(child.name); list == lists.end()) {
      found = longest_list_in(child);
    } else if (!child.children.empty() && !EnvelopeName(child.name, "").has("link links")) {
      found = FoundList{.items = list->second};
    }
    if (!found || (longest && found->items <= longest->items)) continue;
    found->path.insert(found->path.begin(), child.name);
    longest = std::move(found);
  }
  return longest;
}

// Replaces the elements of `level` with their children that `step` names. True if those are a list.
bool descend(Elements& level, const std::string& step) {
  Elements below;
  bool is_list = false;
  for (const Element* parent : level) {
    for (const Element& child : parent->children) {
      if (!step_matches(step, child)) continue;
      is_list |= child.form != StartTag::Form::single;
      if (child.is_value() || !child.children.empty() || child.form == StartTag::Form::list_item)
        below.push_back(&child);
    }
  }
  is_list |= below.size() > level.size();
  level = std::move(below);
  return is_list;
}

// The path ends at the innermost list on the way to the records, and the items are those of the
// outermost.
FoundList find_list(const ReplyTree& tree, const std::optional<ReplyPath>& records) {
  FoundList list;
  if (records) {
    for (const PathStep& step : records->steps) list.path.push_back(step.name.local.value_or(""));
  }
  const bool is_whole_reply = list.path.empty();
  if (!records && tree.is_json_api()) list.path = {"data"};
  if (is_whole_reply && (tree.is_list() || tree.is_xml())) list.path = {""};

  Elements level{&tree.root()};
  std::size_t innermost = 0;
  for (std::size_t step = 0; step < list.path.size(); ++step) {
    const bool is_list = descend(level, list.path[step]) || (step == 0 && tree.is_list());
    if (innermost == 0) list.items = std::ssize(level);
    if (is_list) innermost = step + 1;
  }
  if (innermost > 0) {
    list.path.resize(innermost);
    return list;
  }

  // A lone record may really be the envelope, whose list the workflow takes as part of it.
  list.items = std::ssize(level);
  const bool may_be_list_of_one = tree.is_xml() && !is_whole_reply;
  if (level.size() != 1 || may_be_list_of_one || has_own_id(*level[0])) return list;
  if (const auto inner = longest_list_in(*level[0])) {
    list.path.insert(list.path.end(), inner->path.begin(), inner->path.end());
    list.items = inner->items;
  }
  return list;
}

// A link is a text, or an object that has it as a member.
const Element& target_of(const Element& link) {
  for (const std::string_view name : {"href", "@href", "url", "uri"}) {
    if (const Element* target = link.child(name)) return target_of(*target);
  }
  return link;
}

// Whether a link or a token is there, as opposed to one of the ways to write that it is not.
bool points_somewhere(const Element& element) {
  const Element& target = target_of(element);
  if (target.type == StartTag::Type::object)
    return std::ranges::any_of(target.children, points_somewhere);
  const std::string text = lower(trim(target.text));
  return !text.empty() && text != "0" && text != "-1" && text != "false" && text != "null" &&
         text != "none";
}

// As in {"rel": "next", "href": "..."}. Empty if the element is no such link.
std::string_view relation_of(const Element& element) {
  for (const Element& child : element.children) {
    if (EnvelopeName(child.name, "").has_only("rel relation")) return child.text;
  }
  return {};
}

bool is_link_to_next(const Element& element) {
  return EnvelopeName(relation_of(element), "").is_next() && points_somewhere(element);
}

bool looks_like_url(std::string_view text) {
  return text.starts_with('/') || text.starts_with("http") ||
         text.find('?') != std::string_view::npos;
}

// Whether `text` is the request's URL again, with a number or token that the request did not have.
// That shows a link to another page in any language.
bool varies_request(std::string_view text, std::string_view request) {
  const std::string_view path = text.substr(0, text.find('?'));
  if (path == text || !request.substr(0, request.find('?')).ends_with(path)) return false;
  const std::vector<std::string> asked = query_pairs(request);
  return std::ranges::any_of(query_pairs(text), [&](const std::string& pair) {
    const std::string value = pair.substr(pair.find('=') + 1);
    return value != "0" && value != "1" && std::ranges::any_of(value, is_digit) &&
           std::ranges::count(asked, pair) == 0;
  });
}

class EnvelopeReader {
 public:
  EnvelopeReader(const HttpReply& reply, FoundList list, std::span<const Envelope::Place> ignored)
      : reply_(reply), path_(std::move(list.path)), ignored_(ignored) {
    envelope_.items = list.items;
  }

  Envelope read(const Element& root) {
    for (const auto& [header, text] : reply_.headers) read_header(header, text);
    if (!path_.empty()) read_on_path(root, 0, {});
    compare_last_link();
    if (denies_more_) envelope_.next = envelope_.last = std::nullopt;
    if (denies_more_ || suggests_end_) envelope_.cursor = envelope_.full = std::nullopt;
    return envelope_;
  }

 private:
  // Where in the body an element lies.
  struct Site {
    Envelope::Place place;
    bool in_record = false;  // its `total`, `done` and `token` are the record's own

    Site below(const Element& child) const {
      return {place.empty() ? child.name : place + "/" + child.name, in_record};
    }
  };

  EnvelopeName name_of(std::string_view name) const { return {name, path_.back()}; }
  bool is_ignored(const Envelope::Place& place) const { return is_among(ignored_, place); }

  void note_link(const EnvelopeName& name, std::string_view url, const Envelope::Place& place) {
    if (!looks_like_url(url)) return;
    if (name.has("last final") && name.is_generic()) {
      last_link_ = url;
      last_link_place_ = place;
    } else if (name.has("first")) {
      first_link_ = url;
    } else if (name.has("self current")) {
      own_link_ = url;
    }
  }

  // A list of one page has a link to its last page too, so only a comparison tells.
  void compare_last_link() {
    if (last_link_.empty()) return;
    const std::string& here = own_link_.empty() ? reply_.url : own_link_;
    if (is_later_page(last_link_, here)) {
      envelope_.last = last_link_place_;
    } else if (may_be_later_page(last_link_, first_link_.empty() ? here : first_link_)) {
      envelope_.cursor = last_link_place_;
    }
  }

  void read_header(const std::string& header, const std::string& text) {
    if (is_ignored(header)) return;
    if (header == "link") {
      for (const char* relation : {"first", "self", "last"})
        note_link(EnvelopeName(relation, ""), link_in(text, relation).value_or(""), header);
    }
    // As in "items 0-24/319".
    if (header == "content-range" && !text.starts_with("bytes")) {
      if (const auto total = parse_number(text.substr(text.find('/') + 1)))
        read_number(EnvelopeName("total", ""), *total, header);
      return;
    }
    const EnvelopeName name = EnvelopeName::of_header(header);
    if (name.is_generic()) read_value(name, {header, text, StartTag::Type::text}, {header});
  }

  // `parent` is `steps` steps along the way to the list.
  void read_on_path(const Element& parent, std::size_t steps, const Site& site) {
    const auto lists = lists_in(parent);
    for (const Element& child : parent.children) {
      const bool is_item = lists.contains(child.name);
      Site below = site.below(child);
      if (!step_matches(path_[steps], child)) {
        read_beside_path(child, "", is_item, below);
      } else if (steps + 1 < path_.size()) {
        below.in_record |= is_item || has_own_id(child);
        read_on_path(child, steps + 1, below);
      }
    }
  }

  void read_beside_path(const Element& element, std::string_view parent_name, bool is_item,
                        const Site& site) {
    EnvelopeName name = name_of(element.name);
    if (is_ignored(site.place)) return;
    const std::string_view relation = relation_of(element);
    note_link(relation.empty() ? name : name_of(relation), trim(target_of(element).text),
              site.place);
    if (name.is_unrelated()) return;
    if (is_link_to_next(element)) envelope_.next = site.place;
    // In total/value and pages/count, the two names make one.
    const EnvelopeName parent = name_of(parent_name);
    if (name.has_only("value total count href url") && parent.has("total count pages last"))
      name = name_of(std::string(parent_name) + " " + element.name);
    if (name.has_only("last") && parent.has("page pages paging pagination"))
      read_last_number(element, site);

    const bool is_object = element.type == StartTag::Type::object;
    if (is_item || is_object) {
      // An object named `cursor` may hold the whole envelope, so its members must speak.
      const bool is_wrapper = is_object && name.has_only("cursor cursors");
      if (!is_wrapper) read_pointer(name, element, site);
    } else {
      read_value(name, element, site);
    }

    // What has a list of its own, as in {"labels": {"nodes": [], "total": 9}}, speaks of that one.
    const auto lists = lists_in(element);
    if (is_item || (!lists.empty() && !name.is_generic())) return;
    const bool is_record = !name.is_generic() && has_own_id(element);
    for (const Element& child : element.children) {
      Site below = site.below(child);
      below.in_record |= is_record;
      read_beside_path(child, element.name, lists.contains(child.name), below);
    }
  }

  void read_value(const EnvelopeName& name, const Element& element, const Site& site) {
    const std::string_view text = trim(element.text);
    const std::optional<std::int64_t> number = parse_number(text);
    const std::optional<bool> truth = truth_of(text);
    const bool is_flag = truth && (!number || name.has("is has more truncated done"));
    if (is_flag) {
      read_flag(name, *truth, site);
      return;
    }
    read_pointer(name, element, site);
    if (number) {
      const bool is_own_total = site.in_record && name.has_only("total count");
      if (!is_own_total && !name.is_next()) read_number(name, *number, site.place);
      return;
    }
    if (name.has("status") && EnvelopeName(text, "").has_only("partial truncated more") &&
        !site.in_record)
      envelope_.more = site.place;
    const bool is_opaque_offset = name.has_only("offset") && points_somewhere(element);
    const bool may_name_this_page = name.has_only("href url uri link id") || name.has("last");
    if (is_opaque_offset || (!may_name_this_page && varies_request(text, reply_.url)))
      envelope_.cursor = site.place;
  }

  // It is the last page's number, unless it numbers the last item of this one.
  void read_last_number(const Element& element, const Site& site) {
    const std::int64_t number = parse_number(element.text).value_or(0);
    if (number > 1 && number != envelope_.items && number != envelope_.items - 1)
      envelope_.cursor = site.place;
  }

  void read_flag(const EnvelopeName& name, bool value, const Site& site) {
    if (!name.is_more_flag() && (!name.is_end_flag() || site.in_record)) return;
    const bool true_means_more = name.is_more_flag() != name.has("no not");
    if (value == true_means_more) {
      envelope_.more = site.place;
      return;
    }
    // `done` and `partial` may be about the work behind the reply, and so do not outrank a link.
    suggests_end_ |= !name.has("partial incomplete");
    denies_more_ |= name.has("more next last end eof");
  }

  void read_pointer(const EnvelopeName& name, const Element& element, const Site& site) {
    if (!name.is_next() && (!name.is_cursor() || site.in_record)) return;
    if (!points_somewhere(element)) {
      suggests_end_ |= name.is_next();
      return;
    }
    // Services that count often work out the next number whether or not there is such a page.
    const bool is_counted = parse_number(element.text) && name.has("offset page start index skip");
    if (name.is_next() && !is_counted) {
      envelope_.next = site.place;
    } else if (!repeats_request(element.text)) {
      envelope_.cursor = site.place;
    }
  }

  bool repeats_request(const std::string& text) const {
    return !parse_number(text) &&
           std::ranges::any_of(query_pairs(reply_.url), [&](const std::string& pair) {
             return !text.empty() && pair.ends_with("=" + text);
           });
  }

  void read_number(const EnvelopeName& name, std::int64_t value, const Envelope::Place& place) {
    const auto keep_highest = [&](std::optional<Envelope::Number>& highest) {
      if (!highest || value > highest->value) highest = {place, value};
    };
    if (name.is_remaining_count()) {
      if (value > 0) envelope_.more = place;
      suggests_end_ |= value == 0;
    } else if (name.is_page_count()) {
      keep_highest(envelope_.pages);
      suggests_end_ |= value == 1;
    } else if (name.is_record_count()) {
      keep_highest(envelope_.total);
      // A bare `count` is often that of the page.
      suggests_end_ |= value == envelope_.items && name.has("total found");
    } else if (name.is_page_size() && value > 0 && value == envelope_.items) {
      envelope_.full = place;
    }
  }

  const HttpReply& reply_;
  ListPath path_;
  std::span<const Envelope::Place> ignored_;
  Envelope envelope_;
  std::string first_link_;
  std::string own_link_;
  std::string last_link_;
  Envelope::Place last_link_place_;
  bool denies_more_ = false;
  bool suggests_end_ = false;
};

}  // namespace

Envelope read_envelope(const HttpReply& reply, const ReplyTree& tree,
                       const std::optional<ReplyPath>& records,
                       std::span<const Envelope::Place> ignored) {
  return EnvelopeReader(reply, find_list(tree, records), ignored).read(tree.root());
}

Envelope read_inner_envelope(const Element& holder) {
  const auto lists = lists_in(holder);
  if (lists.empty() || has_own_id(holder)) return {};
  const auto& [name, items] =
      *std::ranges::max_element(lists, {}, [](const auto& list) { return list.second; });
  const HttpReply no_headers;
  return EnvelopeReader(no_headers, {{std::string(name)}, items}, {}).read(holder);
}

bool is_among(std::span<const Envelope::Place> places, const Envelope::Place& place) {
  return std::ranges::any_of(
      places, [&](const Envelope::Place& each) { return equal_ignoring_case(each, place); });
}

}  // namespace millrace
