// What a table does with each row: PowerCenter's `Treat source rows as`, and its target's switches.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/expression/value.h"
#include "tasks/rows/row_batch.h"
#include "tasks/settings/setting_types.h"

namespace millrace {

// The reason that a row has among the rejects if it was sent there on purpose.
inline constexpr std::string_view kMarkedForRejection = "its action is DD_REJECT";

// DD_INSERT to DD_REJECT. A row that has no mark counts as one to insert.
std::int64_t code_of(RowAction mark);
// The mark that has this code. Any other value inserts in PowerCenter's dialect, and otherwise
// throws Error.
RowAction mark_for(const expression::Value& code, Dialect dialect);

enum class TreatRowsAs { insert, update, remove, data_driven };
inline std::vector<std::string> names_of(TreatRowsAs /*tag*/) {
  return {"insert", "update", "delete", "data_driven"};
}

enum class UpdateRule { as_update, as_insert, else_insert, reject };
inline std::vector<std::string> names_of(UpdateRule /*tag*/) {
  return {"as_update", "as_insert", "else_insert", "reject"};
}

struct RowActionSettings {
  void declare(Settings& settings);
  // What a row that came with `mark` asks for. Needs `treat_rows_as`.
  RowAction requested(RowAction mark) const;
  // What the switches make of that. Throws Error if they reject the row.
  RowAction allowed(RowAction requested) const;

  std::optional<TreatRowsAs> treat_rows_as;
  bool inserts = true;
  UpdateRule update = UpdateRule::as_update;
  bool deletes = true;
};

}  // namespace millrace
