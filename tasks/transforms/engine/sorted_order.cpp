// Keys are sorted by their first few bytes, those that tie by their next few, and so on. So a
// comparison is one of two numbers, and never waits for a key to be fetched from memory.
#include "tasks/transforms/engine/sorted_order.h"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>

namespace millrace {
namespace {

// From its highest byte down, an entry has a slice of a key, the size of what is left of that key,
// and the key's index. The size tells a key that has ended from one that goes on with zeros.
__extension__ using Entry = unsigned __int128;
constexpr std::size_t kSliceBytes = 11;
constexpr std::size_t kGoesOn = kSliceBytes + 1;
constexpr unsigned kIndexBits = 32;
// So many records stay in the processor's cache from the settling of their ties until they are
// used.
constexpr std::size_t kIndexesAtOnce = 2048;

Entry entry_of(std::string_view rest, std::uint32_t index) {
  std::array<unsigned char, sizeof(Entry)> bytes{};
  if (rest.size() >= kSliceBytes) {
    std::copy_n(rest.begin(), kSliceBytes, bytes.begin());
  } else {
    std::ranges::copy(rest, bytes.begin());
  }
  const Entry slice = Entry{boost::endian::load_big_u64(bytes.data())} << 64U |
                      Entry{boost::endian::load_big_u24(&bytes[8])} << 40U;
  return slice | Entry{std::min(rest.size(), kGoesOn)} << kIndexBits | index;
}

std::uint32_t index_of(Entry entry) {
  return static_cast<std::uint32_t>(entry);
}

bool tie_and_go_on(Entry a, Entry b) {
  return a >> kIndexBits == b >> kIndexBits &&
         static_cast<std::uint8_t>(a >> kIndexBits) == kGoesOn;
}

// A stretch of the order that is sorted by the slices at `depth`. Its keys agree before that.
struct Stretch {
  std::span<Entry> entries;
  std::size_t depth;
};

// How many entries tie with the first, which is one of them.
std::size_t count_ties(std::span<const Entry> entries) {
  std::size_t count = 1;
  while (count < entries.size() && tie_and_go_on(entries[0], entries[count])) ++count;
  return count;
}

}  // namespace

SortedOrder::SortedOrder(const RecordBuffer& records) : records_(records) {
  entries_.reserve(records.size());
  for (std::uint32_t index = 0; index < records.size(); ++index)
    entries_.push_back(entry_of(records[index].key, index));
  boost::sort::pdqsort_branchless(entries_.begin(), entries_.end());
}

std::span<const std::uint32_t> SortedOrder::next() {
  const std::span rest = std::span(entries_).subspan(given_);
  std::size_t count = std::min(rest.size(), kIndexesAtOnce);
  if (count > 0) count += count_ties(rest.subspan(count - 1)) - 1;
  const std::span entries = rest.first(count);
  given_ += count;
  indexes_.resize(count);
  std::ranges::transform(entries, indexes_.begin(), index_of);
  for (std::size_t i = 0; i < std::min(count, kIndexesAtOnce); ++i)
    records_.prefetch(std::span(indexes_).subspan(i));
  settle_ties(entries);
  std::ranges::transform(entries, indexes_.begin(), index_of);
  return indexes_;
}

void SortedOrder::settle_ties(std::span<Entry> entries) {
  for (std::vector<Stretch> open{{entries, 0}}; !open.empty();) {
    const auto [rest, depth] = open.back();
    open.pop_back();
    if (rest.empty()) continue;
    const std::span tied = rest.first(count_ties(rest));
    if (tied.size() < rest.size()) open.push_back({rest.subspan(tied.size()), depth});
    if (tied.size() == 1) continue;
    for (Entry& entry : tied)
      entry = entry_of(records_[index_of(entry)].key.substr(depth + kSliceBytes), index_of(entry));
    boost::sort::pdqsort_branchless(tied.begin(), tied.end());
    open.push_back({tied, depth + kSliceBytes});
  }
}

}  // namespace millrace
