#pragma once

#include <cstdint>
#include <unordered_map>

namespace millrace {

// The keys that walks over one list have met. Where pages are asked for by position, a key that
// comes twice shows that records have changed places, so that another may have slipped past.
class SeenKeys {
 public:
  void begin_walk();
  // Takes the digest of each record's key, in their order.
  void add(std::size_t key);

  bool has_repeats() const { return has_repeats_; }
  // This walk had repeats, and it is the first or has found what those before it had skipped.
  bool needs_another_walk() const { return has_repeats_ && (walk_ == 1 || has_filled_gap_); }
  // Of all walks.
  std::int64_t count() const { return std::ssize(last_walks_); }

 private:
  std::unordered_map<std::size_t, int> last_walks_;  // by key
  int walk_ = 0;

  // Of this walk:
  bool has_repeats_ = false;
  bool has_met_known_ = false;
  bool has_new_after_known_ = false;
  bool has_filled_gap_ = false;
};

}  // namespace millrace
