#pragma once

#include <string>
#include <string_view>

#include "tasks/rows/row_batch.h"

namespace millrace {

// Gives what RowBatch::pack_row appends, without the cost of growing a string for each row.
class RowPacker {
 public:
  // Valid until the next call.
  std::string_view pack(const RowBatch& rows, std::size_t row);

 private:
  std::string room_;
};

}  // namespace millrace
