#include "tasks/transforms/engine/batch_keys.h"

#include "tasks/system/error.h"

namespace millrace {

void BatchKeys::make(KeyFields& fields, const RowBatch& rows) {
  fields_ = &fields;
  rows_ = &rows;
  places_.resize(rows.size());
  std::size_t used = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    try {
      const std::size_t end = fields.write(rows, row, bytes_, used);
      places_[row] = {used, end - used, fields.had_null()};
      used = end;
    } catch (const Error&) {
      places_[row] = {.has_error = true};  // of() throws it again, in that row's turn
    }
  }
}

}  // namespace millrace
