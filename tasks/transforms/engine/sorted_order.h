#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tasks/transforms/engine/record_buffer.h"

namespace millrace {

// The records' indexes, in the order of their keys' bytes. Equal keys keep their order.
//
// Only the keys' first bytes are sorted at the start. Ties are settled as the order comes to them,
// so that the first records are soon on their way.
class SortedOrder {
 public:
  // Borrows `records`, whose indexes must fit 32 bits.
  explicit SortedOrder(const RecordBuffer& records);

  // The next indexes, or none at the end. They are valid until the next call.
  std::span<const std::uint32_t> next();

 private:
  __extension__ using Entry = unsigned __int128;

  void settle_ties(std::span<Entry> entries);

  const RecordBuffer& records_;
  std::vector<Entry> entries_;
  std::size_t given_ = 0;
  std::vector<std::uint32_t> indexes_;
};

}  // namespace millrace
