#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace millrace {

// Finds an element's entry among its possible siblings. Most elements have a handful of those,
// and then comparing lengths and first letters beats hashing.
template <typename T>
class NameMap {
 public:
  bool empty() const { return entries_.empty(); }

  const T* find(std::string_view name) const {
    if (entries_.size() > kFew) {
      const auto found = index_.find(name);
      return found == index_.end() ? nullptr : &entries_[found->second].value;
    }
    for (const Entry& entry : entries_) {
      if (entry.name.size() == name.size() &&
          (name.empty() || (entry.name[0] == name[0] && entry.name == name))) {
        return &entry.value;
      }
    }
    return nullptr;
  }

  T& operator[](std::string_view name) {
    const auto [found, added] = index_.emplace(name, entries_.size());
    if (added) entries_.push_back({std::string(name), T()});
    return entries_[found->second].value;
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

  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> index_;
};

}  // namespace millrace
