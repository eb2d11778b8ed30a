#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tasks/readers/raw_values.h"
#include "tasks/rows/adjustments.h"
#include "tasks/rows/row_batch.h"
#include "tasks/system/error.h"

namespace millrace {

// Where a reader puts the rows of one delivery. Adding a row makes no virtual call.
class RowBuffer {
 public:
  virtual ~RowBuffer() = default;

  std::size_t tables() const { return batches_.size(); }
  std::int64_t next_id() { return ++last_id_; }
  // For a reader whose rows have ids already, of which `last` is the highest.
  void reserve_ids(std::int64_t last) { last_id_ = last; }
  // Whether each row must have its line. Knowing it costs XML a little time.
  virtual bool needs_lines() const { return false; }

  // Add one cell per column to the batch, then call finish_row().
  RowBatch& start_row(std::size_t table, const RowLinks& links) {
    RowBatch& batch = batches_[table];
    bytes_ -= batch.bytes();
    batch.start_row(links);
    return batch;
  }
  void finish_row(const RowBatch& batch) {
    bytes_ += batch.bytes();
    if (bytes_ >= flush_bytes_) flush();
  }
  // Takes back the row that was started last.
  void drop_row(RowBatch& batch) {
    batch.drop_row();
    bytes_ += batch.bytes();
  }
  // Adds whole rows, which keep their ids.
  void add_rows(std::size_t table, const RowBatch& rows) {
    RowBatch& batch = batches_[table];
    bytes_ -= batch.bytes();
    batch.append(rows);
    finish_row(batch);
  }
  // The same for a batch of each table. One that fills the buffer by itself is not copied, but
  // traded for an empty one.
  void take_rows(std::span<RowBatch> by_table) {
    for (std::size_t table = 0; table < by_table.size(); ++table) {
      RowBatch& batch = batches_[table];
      RowBatch& rows = by_table[table];
      bytes_ += rows.bytes();
      if (batch.size() == 0 && rows.bytes() >= flush_bytes_) {
        std::swap(batch, rows);
      } else {
        batch.append(rows);
      }
    }
    if (bytes_ >= flush_bytes_) flush();
  }
  // A row has a fault. Unless the session sets such rows aside, that fails the file.
  virtual void reject(const RowLinks& /*links*/, Fault fault,
                      std::span<const RawValue> /*values*/) {
    throw BadData(std::move(fault));
  }

  // The rows that follow come from this member of an archive.
  virtual void begin_member(const std::string& name) = 0;
  // Takes back every row and remark of this delivery.
  virtual void rewind() = 0;
  // Tells the user of something in the delivery that no table receives.
  virtual void left_out(std::string what) = 0;
  // Tells the log and a dry run how a document was read, where the reader had to find that out.
  virtual void decided(const std::string& /*how*/) {}

  Adjustments adjustments;  // that the reader has made to this delivery
  std::size_t threads = 1;  // that may read one of its documents

 protected:
  // Passes the batches on, and leaves them empty and bytes_ at 0.
  virtual void flush() = 0;

  std::vector<RowBatch> batches_;  // one per table
  std::size_t bytes_ = 0;
  std::size_t flush_bytes_ = std::size_t{512} * 1024;
  std::int64_t last_id_ = 0;
};

}  // namespace millrace
