#include "tasks/http/replies/seen_keys.h"

#include <utility>

namespace millrace {

void SeenKeys::begin_walk() {
  ++walk_;
  has_repeats_ = has_met_known_ = has_new_after_known_ = has_filled_gap_ = false;
}

// A busy list gains records at one of its ends. Only one between known records had been skipped.
void SeenKeys::add(std::size_t key) {
  const int last_walk = std::exchange(last_walks_[key], walk_);
  if (last_walk == walk_) {
    has_repeats_ = true;
  } else if (last_walk == 0) {
    has_new_after_known_ |= has_met_known_;
  } else {
    has_met_known_ = true;
    has_filled_gap_ |= has_new_after_known_;
  }
}

}  // namespace millrace
