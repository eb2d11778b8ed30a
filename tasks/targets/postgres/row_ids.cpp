#include "tasks/targets/postgres/row_ids.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

namespace millrace::postgres {

std::int64_t RowIds::last() {
  // The sequence may have gone with the transaction, or with the server's memory.
  if (std::exchange(rollbacks_, transaction_.rollbacks()) != transaction_.rollbacks()) {
    blocks_.clear();
    last_ = 0;
  }
  return last_;
}

void RowIds::use_up_to(std::int64_t number) {
  last_ = std::max(last_, number);
  const std::int64_t missing = (last_ + kIdsPerBlock - 1) / kIdsPerBlock - std::ssize(blocks_);
  if (missing <= 0) return;
  const Result drawn = transaction_.connection().query(
      "SELECT nextval('_millrace_row_ids') FROM generate_series(1, $1)",
      {std::max(missing, std::min<std::int64_t>(std::ssize(blocks_) / 2, 256))});
  for (int row = 0; row < drawn.size(); ++row) blocks_.push_back(drawn.integer(row));
}

std::string RowIds::id_of(const std::string& number, std::int64_t after) const {
  const std::int64_t skipped = after / kIdsPerBlock;
  Array blocks;
  for (const std::int64_t block : std::span(blocks_).subspan(static_cast<std::size_t>(skipped)))
    blocks.add(block);
  return fmt::format("('{0}'::bigint[])[({1} - 1) / {2} - {3} + 1] + ({1} - 1) % {2}",
                     blocks.literal(), number, kIdsPerBlock, skipped);
}

void RowIds::stay_above(std::int64_t id) {
  const std::string is_behind = fmt::format(
      "FROM _millrace_row_ids WHERE last_value + is_called::int * {} <= $1", kIdsPerBlock);
  if (transaction_.query("SELECT " + is_behind, {id}).size() == 0) return;
  transaction_.be_alone();
  transaction_.query("SELECT setval('_millrace_row_ids', $1 + 1, false) " + is_behind, {id});
  blocks_.clear();
  last_ = 0;
}

}  // namespace millrace::postgres
