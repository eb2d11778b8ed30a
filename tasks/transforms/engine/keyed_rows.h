#pragma once

#include <mutex>
#include <optional>

#include "tasks/rows/row_packer.h"
#include "tasks/transforms/engine/batch_keys.h"
#include "tasks/transforms/engine/key_index.h"
#include "tasks/transforms/engine/spilled_rows.h"

namespace millrace {

class RangeIndex;

// Rows that are found by their keys: in memory up to a budget, and past that on disk. They are
// numbered from 1. Once sealed, it can be searched from several threads.
class KeyedRows {
 public:
  static constexpr std::size_t kPage = 256;

  struct Search {
    std::optional<std::string_view> key;  // empty: every row
    // The key's rows, if they have been read from disk already: records of a number and a row.
    std::optional<std::string_view> gathered;
    SpilledRows::Cursor cursor;
    bool ended = false;
  };

  // Borrows `disk` and `stop`.
  KeyedRows(std::size_t budget, Disk& disk, const StopFlag& stop)
      : budget_(budget), disk_(disk), stop_(stop) {}

  void add(std::string_view key, const RowBatch& rows, std::size_t row);
  void seal();
  void clear();
  std::size_t size() const { return size_; }

  // Puts the next rows that match into `rows`, in the order they were added and with their numbers
  // as ids. Returns false, and leaves `rows` alone, if there are no more.
  bool fetch(Search& search, RowBatch& rows, std::size_t most = kPage) const;

  // Null while the rows are in memory. The calls below are only for that case.
  const SpilledRows* spilled() const { return spilled_ ? &*spilled_ : nullptr; }
  // Has the processor start to fetch what searches for these keys will need.
  void prefetch(const BatchKeys& keys) const;
  // The number of the key's first row, or 0.
  std::size_t first_with(std::string_view key) const;
  // The number of the next row that has the same key, or 0.
  std::size_t next_after(std::size_t number) const { return next_[number]; }
  void add_row_to(RowBatch& rows, std::size_t number) const;
  // What `make` has returned for the first caller, which all threads then share.
  std::shared_ptr<const RangeIndex> range_index(
      const std::function<std::shared_ptr<const RangeIndex>()>& make) const;

 private:
  void spill();
  auto has_key(std::string_view key) const {
    return [this, key](std::uint32_t number) { return records_[number - 1].key == key; };
  }
  std::size_t next_match(const Search& search) const;

  std::size_t budget_;
  Disk& disk_;
  const StopFlag& stop_;
  std::size_t size_ = 0;
  RowPacker packer_;
  RecordBuffer records_;
  std::optional<SpilledRows> spilled_;
  KeyIndex first_;                   // the number of each key's first row
  std::vector<std::uint32_t> next_;  // by a row's number
  mutable std::mutex range_index_mutex_;
  mutable std::optional<std::shared_ptr<const RangeIndex>> range_index_;
};

}  // namespace millrace
