#pragma once

#include <functional>

#include "tasks/rows/row_batch.h"
#include "tasks/system/spool.h"

namespace millrace {

// Batches that wait for their turn, each with the number of the stream or input that it is for.
class HeldRows {
 public:
  explicit HeldRows(Disk& disk) : spool_(disk) {}

  bool empty() const { return spool_.empty(); }
  void hold(std::size_t number, const RowBatch& rows) {
    record_.clear();
    pack(record_, number);
    rows.pack(record_);
    spool_.push(record_);
  }
  // `take` may change the batch.
  void drain(const std::function<void(std::size_t number, RowBatch& rows)>& take) {
    spool_.drain([&](std::string_view record) {
      const auto number = unpack<std::size_t>(record);
      rows_.clear();
      rows_.unpack(record);
      take(number, rows_);
    });
  }
  void clear() { spool_.clear(); }

 private:
  Spool spool_;
  std::string record_;
  RowBatch rows_;
};

}  // namespace millrace
