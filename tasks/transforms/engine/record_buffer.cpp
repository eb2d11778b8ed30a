#include "tasks/transforms/engine/record_buffer.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "tasks/rows/prefetch.h"
#include "tasks/system/error.h"
#include "tasks/system/limits.h"

namespace millrace {
namespace {

struct Sizes {
  std::uint32_t key;
  std::uint32_t value;
};

constexpr std::size_t kBytesBesideRecord = 32;
constexpr std::size_t kSmallestBlock = 4096;

Sizes sizes_of(const Record& record) {
  const Sizes sizes{static_cast<std::uint32_t>(record.key.size()),
                    static_cast<std::uint32_t>(record.value.size())};
  if (sizes.key != record.key.size() || sizes.value != record.value.size())
    throw Error("a row of 4 GiB or more cannot be sorted or matched; leave out its largest fields");
  return sizes;
}

std::size_t packed_size(const Record& record) {
  return sizeof(Sizes) + record.key.size() + record.value.size();
}

void write_record(char* to, const Record& record) {
  const Sizes sizes = sizes_of(record);
  std::memcpy(to, &sizes, sizeof sizes);
  std::ranges::copy(record.value, std::ranges::copy(record.key, to + sizeof sizes).out);
}

}  // namespace

void pack_record(std::string& bytes, const Record& record) {
  const std::size_t start = bytes.size();
  bytes.resize(start + packed_size(record));
  write_record(&bytes[start], record);
}

Record unpack_record(const char* bytes) {
  Sizes sizes{};
  std::memcpy(&sizes, bytes, sizeof sizes);
  const char* key = bytes + sizeof sizes;
  return {{key, sizes.key}, {key + sizes.key, sizes.value}};
}

Record take_record(std::string_view& bytes) {
  const Record record = unpack_record(bytes.data());
  bytes.remove_prefix(packed_size(record));
  return record;
}

void RecordBuffer::add(const Record& record) {
  const std::size_t size = packed_size(record);
  if (size > free_.size()) {
    const std::size_t block_bytes = std::max(size, std::clamp(bytes_, kSmallestBlock, kMiB));
    if (blocks_.empty()) first_block_bytes_ = block_bytes;
    free_ = {blocks_.emplace_back(std::make_unique_for_overwrite<Block>(block_bytes)).get(),
             block_bytes};
  }
  write_record(free_.data(), record);
  starts_.push_back(free_.data());
  free_ = free_.subspan(size);
  bytes_ += size + kBytesBesideRecord;
}

void RecordBuffer::clear() {
  if (blocks_.size() > 1) {
    blocks_.resize(1);
    starts_ = std::vector<const char*>();
  }
  if (!blocks_.empty()) free_ = {blocks_[0].get(), first_block_bytes_};
  starts_.clear();
  bytes_ = 0;
}

// Where a record starts must itself be fetched, and so is asked for earlier still.
void RecordBuffer::prefetch(std::span<const std::uint32_t> upcoming) const {
  constexpr std::size_t kAhead = 8;
  if (upcoming.size() <= 2 * kAhead) return;
  prefetch_memory(&starts_[upcoming[2 * kAhead]]);
  prefetch_memory(starts_[upcoming[kAhead]]);
  prefetch_memory(starts_[upcoming[kAhead]] + kCacheLineBytes);
}

}  // namespace millrace
