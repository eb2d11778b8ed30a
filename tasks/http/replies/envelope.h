#pragma once

#include <optional>
#include <span>
#include <string>

#include "tasks/http/replies/reply_tree.h"

namespace millrace {

// What a reply says about further pages, in its headers and in the part of its body that is not
// records. It is evidence that a walk is not finished, and never decides which page to ask for.
struct Envelope {
  // A value's path in the body, or a header's name.
  using Place = std::string;
  struct Number {
    Place place;
    std::int64_t value = 0;
  };

  // The items of the reply's list, which is what its counts refer to. There may be more or fewer
  // records, if their path goes on inside the items or has a predicate.
  std::int64_t items = 0;

  std::optional<Place> more;    // says outright that more follow
  std::optional<Place> next;    // leads to a next page, and no flag denies that there is one
  std::optional<Place> last;    // leads to a last page with a higher position, and likewise
  std::optional<Place> cursor;  // may lead further, and nothing suggests that this is the last
  std::optional<Place> full;    // a page size that the items reach, and again nothing suggests so
  std::optional<Number> total;  // the highest count of items
  std::optional<Number> pages;  // the highest count of pages
};

// `records` is the path that was given to ReplyTree::records.
Envelope read_envelope(const HttpReply& reply, const ReplyTree& tree,
                       const std::optional<ReplyPath>& records,
                       std::span<const Envelope::Place> ignored);
// What an object inside a record says about its longest list. Nothing, if it has none, or if it is
// a thing of its own that has an id.
Envelope read_inner_envelope(const Element& holder);

bool is_among(std::span<const Envelope::Place> places, const Envelope::Place& place);

}  // namespace millrace
