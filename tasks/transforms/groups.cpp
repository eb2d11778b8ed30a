#include "tasks/transforms/groups.h"

#include <algorithm>
#include <memory>

#include "tasks/rows/prefetch.h"

namespace millrace {
namespace {

constexpr std::size_t kGroupsAhead = 8;
constexpr std::size_t kBytesBesideGroup = 40;  // in the hash table and the list

}  // namespace

// In loops as short as these, the processor waits for many answers at once.
void Groups::expect(const BatchKeys& keys) {
  hashes_.resize(keys.size());
  guesses_.resize(keys.size());
  for (std::size_t row = 0; row < keys.size(); ++row)
    index_.prefetch(hashes_[row] = KeyIndex::hash_of(keys.find(row).value_or("")));
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const std::uint32_t number = index_.guess(hashes_[row]);
    guesses_[row] = number > 0 ? groups_[number - 1] : nullptr;
  }
}

Groups::Group* Groups::find(std::string_view key, std::size_t row) {
  if (row + kGroupsAhead < guesses_.size()) prefetch_group(guesses_[row + kGroupsAhead]);
  if (guesses_[row] != nullptr && guesses_[row]->key == key) return guesses_[row];
  const std::uint32_t number = index_.find(
      KeyIndex::hash_of(key), [&](std::uint32_t other) { return groups_[other - 1]->key == key; });
  return number > 0 ? groups_[number - 1] : nullptr;
}

std::span<char> Groups::allocate(std::size_t bytes) {
  bytes_ += bytes;
  return {static_cast<char*>(memory_.allocate(bytes, 1)), bytes};
}

Groups::Group& Groups::add(std::string_view key, std::size_t accumulators, std::size_t row_bytes) {
  std::pmr::polymorphic_allocator<> allocator(&memory_);
  Group& group = *groups_.emplace_back(allocator.new_object<Group>());
  group.accumulators = {allocator.allocate_object<Accumulator>(accumulators), accumulators};
  std::ranges::uninitialized_default_construct(group.accumulators);
  const std::size_t fixed_bytes = sizeof group + group.accumulators.size_bytes();
  bytes_ += fixed_bytes + kBytesBesideGroup;
  char* const own_key = allocate(key.size()).data();
  group.key = {own_key, key.copy(own_key, key.size())};
  // With room to spare, since a later row is often a little longer.
  group.room = allocate(row_bytes + row_bytes / 4);
  usual_bytes_ = fixed_bytes + key.size() + row_bytes;

  keys_.add({key, {}});
  index_.put(KeyIndex::hash_of(key), static_cast<std::uint32_t>(groups_.size()),
             [](std::uint32_t /*other*/) { return false; });
  return group;
}

void Groups::set_last_row(Group& group, std::string_view packed) {
  // Nothing is freed before clear(), so the room must not grow by small steps.
  if (packed.size() > group.room.size()) group.room = allocate(2 * packed.size());
  group.last_row_bytes = packed.copy(group.room.data(), packed.size());
}

void Groups::clear() {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    if (index + kGroupsAhead < groups_.size()) prefetch_group(groups_[index + kGroupsAhead]);
    std::ranges::destroy(groups_[index]->accumulators);
  }
  groups_.clear();
  guesses_.assign(guesses_.size(), nullptr);
  memory_.release();
  keys_.clear();
  index_.reset();
  bytes_ = 0;
}

void Groups::prefetch(std::span<const std::uint32_t> upcoming) const {
  if (upcoming.size() <= 2 * kGroupsAhead) return;
  prefetch_memory(&groups_[upcoming[2 * kGroupsAhead]]);
  prefetch_group(groups_[upcoming[kGroupsAhead]]);
}

void Groups::prefetch_group(const Group* group) const {
  constexpr std::size_t kMostBytes = 16 * kCacheLineBytes;
  const auto* start = reinterpret_cast<const char*>(group);
  for (std::size_t at = 0;
       group != nullptr && at < std::min(usual_bytes_ + kCacheLineBytes / 2, kMostBytes);
       at += kCacheLineBytes)
    prefetch_memory(start + at);
}

}  // namespace millrace
