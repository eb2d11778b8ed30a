#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace millrace {

// Names are short, and a call of memcmp would cost more than the comparison.
[[gnu::always_inline]] inline bool same_name(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto same = [&]<typename Word>(Word, std::size_t at) {
    return std::memcmp(a.data() + at, b.data() + at, sizeof(Word)) == 0;
  };
  if (size < 4)
    return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a.back() == b.back());
  if (size <= 8) return same(std::uint32_t(), 0) && same(std::uint32_t(), size - 4);
  return same(std::uint64_t(), size - 8) && (size <= 16 ? same(std::uint64_t(), 0) : a == b);
}

// Finds an element's entry among its possible siblings. Most elements have a handful of those,
// and then comparing them one by one beats hashing.
template <typename T>
class NameMap {
 public:
  bool empty() const { return entries_.empty(); }

  [[gnu::always_inline]] const T* find(std::string_view name) const {
    if (index_.size() > kFew) return look_up(name);
    for (const Entry& entry : entries_) {
      if (same_name(entry.name, name)) return &entry.value;
    }
    return nullptr;
  }

  T& operator[](std::string_view name) {
    const auto [found, added] = index_.emplace(name, entries_.size());
    if (added) entries_.push_back({std::string(name), T()});
    return entries_[found->second].value;
  }

  template <typename Action>
  void for_each(const Action& action) {
    for (Entry& entry : entries_) action(entry.value);
  }

 private:
  static constexpr std::size_t kFew = 16;

  struct Entry {
    std::string name;
    T value;
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  [[gnu::noinline]] const T* look_up(std::string_view name) const {
    const auto found = index_.find(name);
    return found == index_.end() ? nullptr : &entries_[found->second].value;
  }

  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> index_;
};

}  // namespace millrace
