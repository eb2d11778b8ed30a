#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tasks/targets/postgres/own_tables.h"
#include "tasks/targets/postgres/transaction.h"

namespace millrace::postgres {

// Gives this connection's rows, which it numbers from 1, ids that no other row of the schema has.
// They rise with the numbers, and come in blocks, so that workers never wait for each other.
class RowIds {
 public:
  explicit RowIds(Transaction& transaction) : transaction_(transaction) {}

  // The highest number that is in use.
  std::int64_t last();
  void use_up_to(std::int64_t number);
  std::int64_t id_of(std::int64_t number) const {
    return blocks_[static_cast<std::size_t>((number - 1) / kIdsPerBlock)] +
           (number - 1) % kIdsPerBlock;
  }
  // The same as SQL, for an expression that gives numbers above `after`.
  std::string id_of(const std::string& number, std::int64_t after) const;
  // For a table that has rows from elsewhere.
  void stay_above(std::int64_t id);

 private:
  Transaction& transaction_;
  std::vector<std::int64_t> blocks_;  // the first id of each
  std::int64_t last_ = 0;
  std::int64_t rollbacks_ = 0;
};

}  // namespace millrace::postgres
