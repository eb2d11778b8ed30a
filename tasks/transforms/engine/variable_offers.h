// What SETVARIABLE and its kin were given, so that a rejected row can be left out of their results.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "tasks/expression/value.h"
#include "tasks/rows/row_batch.h"
#include "tasks/system/spool.h"
#include "tasks/transforms/engine/session_state.h"

namespace millrace {

enum class Setter : std::uint8_t { plain, greatest, least, count };

// True if the variable takes the offered value.
bool replaces(Setter setter, const expression::Value& present, const expression::Value& offered);

// A row may be rejected long after it has set a variable, and after later rows have been held
// against its value. So the offers are kept, and gone through again at the end.
class VariableOffers {
 public:
  explicit VariableOffers(Disk& disk) : spool_(disk) {}

  // `type` is the variable's, and `present` its value before this offer.
  void note(const RowLinks& row, const std::string& variable, expression::Type type, Setter setter,
            const expression::Value& present, const expression::Value& offered);
  // A count is not taken back, since later rows have had the numbers above it.
  void withdraw(const RowLinks& row) { rows_.emplace(std::uint32_t{row.origin}, row.id); }
  // Gives the variables the values that they have without the withdrawn offers, and without those
  // from other origins than the `kept` ones. Call it once.
  void settle(const std::set<std::size_t>& kept, SessionState::Variables& variables);

 private:
  Spool spool_;
  std::string record_;
  SessionState::Variables starts_;
  std::set<std::pair<std::uint32_t, std::int64_t>> rows_;
};

}  // namespace millrace
