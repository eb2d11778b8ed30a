#include "tasks/transforms/engine/keyed_rows.h"

#include <array>
#include <limits>

#include "tasks/rows/prefetch.h"

namespace millrace {
namespace {

constexpr std::size_t kKeysAtOnce = 64;
// So many rows stay in the processor's cache by themselves.
constexpr std::size_t kRowsInCache = 4096;

void add_numbered_row(RowBatch& rows, std::size_t number, std::string_view packed) {
  rows.unpack_row(packed);
  rows.links(rows.size() - 1).id = static_cast<std::int64_t>(number);
}

}  // namespace

void KeyedRows::add(std::string_view key, const RowBatch& rows, std::size_t row) {
  const std::string_view packed = packer_.pack(rows, row);
  ++size_;
  if (spilled_) return spilled_->add(key, packed);
  records_.add({key, packed});
  if (records_.bytes() > budget_ || size_ == std::numeric_limits<std::uint32_t>::max()) spill();
}

void KeyedRows::spill() {
  // For a moment, this and the rows in memory are both there.
  spilled_.emplace(budget_ / 2, disk_, stop_);
  for (std::size_t i = 0; i < records_.size(); ++i)
    spilled_->add(records_[i].key, records_[i].value);
  records_.clear();
}

void KeyedRows::seal() {
  if (spilled_) return spilled_->seal();
  first_.reset(size());
  next_.resize(size() + 1);
  // The last row goes in first, so that each key's rows are chained in their order.
  std::array<std::uint32_t, kKeysAtOnce> hashes{};
  for (auto number = static_cast<std::uint32_t>(size()); number > 0;) {
    const std::span some = std::span(hashes).first(std::min<std::size_t>(number, hashes.size()));
    for (std::size_t i = 0; i < some.size(); ++i)
      first_.prefetch(some[i] = KeyIndex::hash_of(records_[number - 1 - i].key));
    for (const std::uint32_t hash : some) {
      next_[number] = first_.put(hash, number, has_key(records_[number - 1].key));
      --number;
    }
  }
}

void KeyedRows::clear() {
  size_ = 0;
  records_.clear();
  spilled_.reset();
  range_index_.reset();
}

// Each loop reads what the one before it has asked for.
void KeyedRows::prefetch(const BatchKeys& keys) const {
  if (size() <= kRowsInCache) return;
  std::vector<std::uint32_t> hashes(keys.size());
  for (std::size_t row = 0; row < keys.size(); ++row)
    first_.prefetch(hashes[row] = KeyIndex::hash_of(keys.find(row).value_or("")));
  std::vector<std::uint32_t> indexes;
  indexes.reserve(hashes.size());
  for (const std::uint32_t hash : hashes) {
    const std::uint32_t number = first_.guess(hash);
    if (number == 0) continue;
    indexes.push_back(number - 1);
    prefetch_memory(&next_[number]);
  }
  for (std::size_t i = 0; i < indexes.size(); ++i) records_.prefetch(std::span(indexes).subspan(i));
}

std::size_t KeyedRows::first_with(std::string_view key) const {
  return first_.find(KeyIndex::hash_of(key), has_key(key));
}

std::size_t KeyedRows::next_match(const Search& search) const {
  const std::size_t last = search.cursor.last;
  if (!search.key) return last < size() ? last + 1 : 0;
  return last > 0 ? next_after(last) : first_with(*search.key);
}

void KeyedRows::add_row_to(RowBatch& rows, std::size_t number) const {
  add_numbered_row(rows, number, records_[number - 1].value);
}

bool KeyedRows::fetch(Search& search, RowBatch& rows, std::size_t most) const {
  if (search.ended) return false;
  std::size_t found = 0;
  const auto take = [&](std::size_t number, std::string_view packed) {
    if (found++ == 0) rows.clear();
    add_numbered_row(rows, number, packed);
    return found < most;
  };
  if (search.gathered) {
    while (found < most && !search.gathered->empty()) {
      Record record = take_record(*search.gathered);
      take(unpack<std::size_t>(record.key), record.value);
    }
  } else if (spilled_ && search.key) {
    spilled_->each_with(SpilledRows::hashed(*search.key), search.cursor, std::ref(take));
  } else if (spilled_) {
    spilled_->each(search.cursor, std::ref(take));
  } else {
    for (std::size_t number = 0; found < most && (number = next_match(search)) > 0;) {
      search.cursor.last = number;
      take(number, records_[number - 1].value);
    }
  }
  search.ended = found < most;
  return found > 0;
}

std::shared_ptr<const RangeIndex> KeyedRows::range_index(
    const std::function<std::shared_ptr<const RangeIndex>()>& make) const {
  const std::lock_guard lock(range_index_mutex_);
  if (!range_index_) range_index_ = make();
  return *range_index_;
}

}  // namespace millrace
