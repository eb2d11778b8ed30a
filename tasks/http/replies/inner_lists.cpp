#include "tasks/http/replies/inner_lists.h"

#include "tasks/http/replies/envelope_names.h"

namespace millrace {
namespace {

// Inside a record, a lone `total`, `done` or `next` is mostly data, so it takes plainer words than
// around the records, or two signs.
bool says_it_is_shortened(const Envelope& envelope) {
  const auto has_word = [](const std::optional<Envelope::Place>& place, std::string_view words) {
    return place && EnvelopeName(*place, "").has(words);
  };
  const bool counts_more = envelope.total && envelope.total->value > envelope.items;
  return has_word(envelope.more, "more next truncated") ||
         has_word(envelope.next, "page token cursor records") ||
         (counts_more && (envelope.more || envelope.next || envelope.full));
}

// OData writes `lines@odata.nextLink` beside the list `lines`.
bool annotates_with_next_link(const Element& element) {
  return element.name.ends_with("nextLink") && element.name.find('@') != std::string::npos &&
         !element.text.empty();
}

void add_shortened_lists(const Element& parent, const std::string& above,
                         std::span<const Envelope::Place> ignored,
                         std::vector<Envelope::Place>& found) {
  for (const Element& child : parent.children) {
    const bool is_link = annotates_with_next_link(child);
    if (child.children.empty() && !is_link) continue;
    const std::string place =
        above + (is_link ? child.name.substr(0, child.name.find('@')) : child.name);
    if (place.empty() || is_among(ignored, place)) continue;
    if (is_link || says_it_is_shortened(read_inner_envelope(child))) found.push_back(place);
    add_shortened_lists(child, place + "/", ignored, found);
  }
}

}  // namespace

std::vector<Envelope::Place> shortened_lists_in(const Element& record,
                                                const std::optional<PagingSettings>& paging) {
  std::vector<Envelope::Place> found;
  if (!paging) {
    add_shortened_lists(record, "", {}, found);
  } else if (paging->by != PagingBy::none) {
    add_shortened_lists(record, "", paging->ignore, found);
  }
  return found;
}

}  // namespace millrace
