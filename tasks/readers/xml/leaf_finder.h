#pragma once

#include <array>

#include "tasks/readers/events.h"

namespace millrace {

// Passes a streaming parser's events on, but an element of only a short text as one leaf(). For
// that it holds a plain start tag back until it has seen what follows.
class LeafFinder {
 public:
  explicit LeafFinder(DocumentEvents& events) : events_(events) {}

  // While a tag that was held back is passed on: where the parser was when it came.
  const Position* place_of_held_tag() const { return is_passing_ ? &at_ : nullptr; }

  void plain_start(const Name& name, Position at) {
    release();
    tag_.name = name;
    at_ = at;
    size_ = 0;
    holds_ = true;
  }

  void text(std::string_view piece) {
    if (holds_ && piece.size() <= text_.size() - size_) {
      size_ += piece.copy(text_.data() + size_, piece.size());
      return;
    }
    release().text(piece);
  }

  void end() {
    if (!holds_) return events_.end();
    const Passing passing(*this);
    events_.leaf(tag_, {text_.data(), size_});
  }

  // Passes on what is held back, so that any other event can follow.
  DocumentEvents& release() {
    if (!holds_) return events_;
    const Passing passing(*this);
    events_.start(tag_);
    if (size_ > 0) events_.text({text_.data(), size_});
    return events_;
  }

 private:
  struct Passing {
    explicit Passing(LeafFinder& owner) : finder(owner) {
      finder.holds_ = false;
      finder.is_passing_ = true;
    }
    ~Passing() { finder.is_passing_ = false; }

    LeafFinder& finder;
  };

  DocumentEvents& events_;
  bool holds_ = false;
  bool is_passing_ = false;
  StartTag tag_;
  Position at_;
  std::array<char, 256> text_{};
  std::size_t size_ = 0;
};

}  // namespace millrace
