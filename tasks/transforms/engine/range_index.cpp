#include "tasks/transforms/engine/range_index.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tasks/rows/prefetch.h"

namespace millrace {
namespace {

// So many rows are tried sooner than a tree is searched.
constexpr std::size_t kFewRowsOfAKey = 4;

void add_to_heap(std::vector<RangeIndex::Stretch>& open, RangeIndex::Stretch stretch) {
  open.push_back(stretch);
  std::ranges::push_heap(open, std::greater(), &RangeIndex::Stretch::earliest);
}

RangeIndex::Stretch take_earliest(std::vector<RangeIndex::Stretch>& open) {
  std::ranges::pop_heap(open, std::greater(), &RangeIndex::Stretch::earliest);
  const RangeIndex::Stretch earliest = open.back();
  open.pop_back();
  return earliest;
}

}  // namespace

RangeIndex::RangeIndex(const KeyedRows& rows, std::span<const expression::Bound> bounds,
                       const ValuesOf& values_of, bool backwards)
    : width_(bounds.size()), backwards_(backwards) {
  std::vector<bool> is_done(rows.size() + 1);
  std::vector<std::size_t> numbers;
  for (std::size_t first = 1; first <= rows.size(); ++first) {
    numbers.clear();
    for (std::size_t number = first; number > 0 && !is_done[number];
         number = rows.next_after(number)) {
      is_done[number] = true;
      numbers.push_back(number);
    }
    if (numbers.size() <= kFewRowsOfAKey) continue;
    const auto begin = static_cast<std::uint32_t>(entries_.size());
    for (const std::size_t number : numbers) add_entry(number, values_of(number));
    const auto end = static_cast<std::uint32_t>(entries_.size());
    std::sort(entries_.begin() + begin, entries_.end(), [&](const Entry& a, const Entry& b) {
      return width_ > 0 && compare(value(a.row, 0), value(b.row, 0)) < 0;
    });
    put_values_in_order(begin);
    likeliest_.resize(values_.size());
    summarise(begin, end, bounds);
    trees_[first] = {begin, end};
  }
}

// It also turns a turn back into a number.
std::uint32_t RangeIndex::turn_of(std::size_t number) const {
  return static_cast<std::uint32_t>(backwards_ ? ~number : number);
}

void RangeIndex::add_entry(std::size_t number, std::span<const expression::Value> values) {
  // NULL is within no bound.
  if (std::ranges::any_of(values, &expression::Value::is_null)) return;
  entries_.push_back(
      {turn_of(number), turn_of(number), static_cast<std::uint32_t>(entries_.size())});
  for (expression::Value each : values) {
    if (each.type() == expression::Type::text) {
      texts_.add({each.as_text(), {}});
      each = expression::Value::text(texts_[texts_.size() - 1].key);
    }
    values_.push_back(each);
  }
}

// A search ends among neighbouring entries, whose values the processor then fetches together.
void RangeIndex::put_values_in_order(std::uint32_t begin) {
  const auto values_of = [&](std::uint32_t row) {
    return std::span(values_).subspan(row * width_, width_);
  };
  for (std::uint32_t start = begin; start < entries_.size(); ++start) {
    // Each cycle of the order is followed once, so no second copy of the values is needed.
    std::uint32_t place = start;
    while (entries_[place].row != start) {
      const std::uint32_t from = std::exchange(entries_[place].row, place);
      std::ranges::swap_ranges(values_of(place), values_of(from));
      place = from;
    }
    entries_[place].row = place;
  }
}

void RangeIndex::summarise(std::uint32_t begin, std::uint32_t end,
                           std::span<const expression::Bound> bounds) {
  if (begin == end) return;
  const std::uint32_t root = std::midpoint(begin, end);
  const std::span likeliest = std::span(likeliest_).subspan(root * width_, width_);
  std::ranges::fill(likeliest, entries_[root].row);
  for (const auto& [from, to] : {std::pair(begin, root), std::pair(root + 1, end)}) {
    if (from == to) continue;
    summarise(from, to, bounds);
    const std::uint32_t child = std::midpoint(from, to);
    entries_[root].earliest = std::min(entries_[root].earliest, entries_[child].earliest);
    for (std::size_t bound = 0; bound < width_; ++bound) {
      const std::uint32_t row = likeliest_[child * width_ + bound];
      if (bounds[bound].admits(value(row, bound), value(likeliest[bound], bound)))
        likeliest[bound] = row;
    }
  }
}

void RangeIndex::open_stretch(std::uint32_t begin, std::uint32_t end, const Search& search) const {
  if (begin == end) return;
  const std::uint32_t root = std::midpoint(begin, end);
  for (std::size_t bound = 0; bound < width_; ++bound) {
    const expression::Value& likeliest = value(likeliest_[root * width_ + bound], bound);
    if (!search.bounds[bound].admits(likeliest, search.limits[bound])) return;
  }
  add_to_heap(search.open, {entries_[root].earliest, begin, end});
}

// In a large index, each of these lies far from the others. So they are asked for together, a step
// before they are needed.
void RangeIndex::prefetch_below(std::uint32_t begin, std::uint32_t end) const {
  const std::uint32_t root = std::midpoint(begin, end);
  for (const auto& [from, to] : {std::pair(begin, root), std::pair(root + 1, end)}) {
    if (from == to) continue;
    const std::uint32_t child = std::midpoint(from, to);
    prefetch_memory(&entries_[child]);
    for (std::size_t bound = 0; bound < width_; ++bound) {
      prefetch_memory(&value(likeliest_[child * width_ + bound], bound));
      prefetch_memory(&value(child, bound));
    }
    for (const std::uint32_t grandchild :
         {std::midpoint(from, child), std::midpoint(child + 1, to)})
      prefetch_memory(likeliest_.data() + grandchild * width_);
  }
}

void RangeIndex::search(std::size_t first, const Search& search,
                        const std::function<bool(std::size_t number)>& take) const {
  const auto is_within_bounds = [&](const Entry& entry) {
    for (std::size_t bound = 0; bound < width_; ++bound) {
      if (!search.bounds[bound].admits(value(entry.row, bound), search.limits[bound])) return false;
    }
    return true;
  };
  search.open.clear();
  open_stretch(trees_.at(first).first, trees_.at(first).second, search);
  while (!search.open.empty()) {
    const auto [earliest, begin, end] = take_earliest(search.open);
    if (begin == end) {
      if (!take(turn_of(earliest))) return;
      continue;
    }
    prefetch_below(begin, end);
    const std::uint32_t root = std::midpoint(begin, end);
    if (is_within_bounds(entries_[root]))
      add_to_heap(search.open, {entries_[root].turn, root, root});
    open_stretch(begin, root, search);
    open_stretch(root + 1, end, search);
  }
}

}  // namespace millrace
