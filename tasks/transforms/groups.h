#pragma once

#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "tasks/transforms/aggregates.h"
#include "tasks/transforms/engine/batch_keys.h"
#include "tasks/transforms/engine/key_index.h"
#include "tasks/transforms/engine/record_buffer.h"

namespace millrace {

// An aggregator's groups in memory, found by their keys. Rows meet their groups in no order, so
// each group lies in one stretch of memory, which can be fetched before it is needed.
class Groups {
 public:
  struct Group {
    std::string_view last_row() const { return {room.data(), last_row_bytes}; }

    std::string_view key;
    std::span<Accumulator> accumulators;
    std::span<char> room;  // starts with the last row, packed
    std::size_t last_row_bytes = 0;
    std::int64_t rows = 0;
    std::size_t latest_in_batch = 0;  // for the caller: a row's number from 1, or 0
  };

  Groups() = default;
  Groups(const Groups&) = delete;
  Groups& operator=(const Groups&) = delete;
  ~Groups() { clear(); }

  // Prepares for calls of find() with the rows of a batch, in their order.
  void expect(const BatchKeys& keys);
  // Null if there is no such group. `key` need not be the one that was expected for `row`.
  Group* find(std::string_view key, std::size_t row);
  // The key must be new. `row_bytes` is a guess at the size of the group's last row.
  Group& add(std::string_view key, std::size_t accumulators, std::size_t row_bytes);
  void set_last_row(Group& group, std::string_view packed);
  void clear();

  // The keys, by the order in which their groups were added.
  const RecordBuffer& keys() const { return keys_; }
  const Group& operator[](std::size_t index) const { return *groups_[index]; }
  // Has the processor start to fetch the first groups of `upcoming`, which are wanted next.
  void prefetch(std::span<const std::uint32_t> upcoming) const;
  // The memory that they take, but for the accumulators' further bytes.
  std::size_t bytes() const { return bytes_ + keys_.bytes(); }

 private:
  std::span<char> allocate(std::size_t bytes);
  void prefetch_group(const Group* group) const;

  std::pmr::monotonic_buffer_resource memory_;
  std::vector<Group*> groups_;
  RecordBuffer keys_;
  KeyIndex index_;  // gives one more than a group's index
  std::size_t bytes_ = 0;
  std::size_t usual_bytes_ = 0;        // of a group
  std::vector<std::uint32_t> hashes_;  // these two are by the row of the batch in hand
  std::vector<Group*> guesses_;
};

}  // namespace millrace
