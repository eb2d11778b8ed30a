#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "tasks/rows/prefetch.h"

namespace millrace {

// A hash table that gives each key a number other than 0. It keeps no keys: its caller has them by
// their numbers, and passes `has_key(number)` to tell whether that is the one sought.
class KeyIndex {
 public:
  static std::uint32_t hash_of(std::string_view key) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(key));
  }

  // Forgets all keys, and makes room for so many.
  void reset(std::size_t keys = 0) {
    slots_ = std::vector<Slot>(std::bit_ceil(keys + keys / 4 + 2));
    used_ = 0;
  }
  // Has the processor start to fetch what the calls below need for this hash.
  void prefetch(std::uint32_t hash) const { prefetch_memory(&slots_[hash & mask()]); }

  // 0 if the key is not there.
  template <typename HasKey>
  std::uint32_t find(std::uint32_t hash, const HasKey& has_key) const {
    return slots_[place_of(hash, has_key)].number;
  }
  // The number of some key with this hash, which is nearly always the one sought.
  std::uint32_t guess(std::uint32_t hash) const {
    return find(hash, [](std::uint32_t /*number*/) { return true; });
  }
  // Returns the number that the key had before, or 0.
  template <typename HasKey>
  std::uint32_t put(std::uint32_t hash, std::uint32_t number, const HasKey& has_key) {
    const Slot earlier = std::exchange(slots_[place_of(hash, has_key)], {number, hash});
    if (earlier.number == 0) ++used_;
    if (used_ + used_ / 4 >= slots_.size()) grow();
    return earlier.number;
  }

 private:
  struct Slot {
    std::uint32_t number = 0;  // 0 in a free slot
    std::uint32_t hash = 0;    // tells most other keys from this one, without a look at them
  };

  std::size_t mask() const { return slots_.size() - 1; }

  // The place of the key's slot, or of the free one that it would take.
  template <typename HasKey>
  std::size_t place_of(std::uint32_t hash, const HasKey& has_key) const {
    for (std::size_t place = hash;; ++place) {
      const Slot& slot = slots_[place &= mask()];
      if (slot.number == 0 || (slot.hash == hash && has_key(slot.number))) return place;
    }
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.number != 0)
        slots_[place_of(slot.hash, [](std::uint32_t /*number*/) { return false; })] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(2);
  std::size_t used_ = 0;
};

}  // namespace millrace
