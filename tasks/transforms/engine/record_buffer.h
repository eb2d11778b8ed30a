#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

struct Record {
  std::string_view key;
  std::string_view value;
};

// Appends a record to `bytes` as one run of them, which unpack_record() takes apart again.
void pack_record(std::string& bytes, const Record& record);
Record unpack_record(const char* bytes);
// Takes the first record off a run of them.
Record take_record(std::string_view& bytes);

// Records in memory, in the order they were added. They lie in blocks that never move, so the
// buffer is never there twice while it grows.
class RecordBuffer {
 public:
  void add(const Record& record);
  // Keeps one block for the next records.
  void clear();

  std::size_t size() const { return starts_.size(); }
  // The memory that the records take, with room for an index or an order that is made of them.
  std::size_t bytes() const { return bytes_; }
  // Valid until clear().
  Record operator[](std::size_t index) const { return unpack_record(starts_[index]); }
  // Has the processor start to fetch the first records of `upcoming`, which are wanted next.
  void prefetch(std::span<const std::uint32_t> upcoming) const;

 private:
  using Block = char[];  // NOLINT(modernize-avoid-c-arrays): a vector would fill it with zeros

  std::vector<std::unique_ptr<Block>> blocks_;
  std::size_t first_block_bytes_ = 0;
  std::span<char> free_;  // the end of the last block
  std::vector<const char*> starts_;
  std::size_t bytes_ = 0;
};

}  // namespace millrace
