#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tasks/core/rows.h"

namespace millrace {

// Where a reader puts the rows of one delivery. Adding a row makes no virtual call.
class RowSink {
 public:
  virtual ~RowSink() = default;

  std::int64_t next_id() { return ++last_id_; }

  // Add one cell per column to the batch, then call finish_row().
  RowBatch& start_row(std::size_t table, const RowLinks& links) {
    RowBatch& batch = batches_[table];
    bytes_ -= batch.bytes();
    batch.start_row(links);
    return batch;
  }
  void finish_row(const RowBatch& batch) {
    bytes_ += batch.bytes();
    if (bytes_ >= kFlushBytes) flush();
  }

  // The rows that follow come from this member of an archive.
  virtual void begin_member(const std::string& name) = 0;
  // Takes back every row and remark of this delivery.
  virtual void rewind() = 0;
  // Tells the user of something in the delivery that no table receives.
  virtual void left_out(std::string what) = 0;

 protected:
  // Small enough to stay in the processor's cache on its way to the writer.
  static constexpr std::size_t kFlushBytes = std::size_t{512} * 1024;

  // Passes the batches on, and leaves them empty and bytes_ at 0.
  virtual void flush() = 0;

  std::vector<RowBatch> batches_;  // one per table
  std::size_t bytes_ = 0;
  std::int64_t last_id_ = 0;
};

}  // namespace millrace
