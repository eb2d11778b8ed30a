// How our own tables and columns are recognised on a server, whichever driver reaches it.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "tasks/system/text.h"

namespace millrace {

// The comment of a column that we have made for values of any kind.
inline constexpr std::string_view kFollowsValues = "Millrace widens this type to fit new values.";

// True for one of our own tables, or a table of rejects. The ledger's schema may have other
// people's tables too, which must not stand in for a user's.
template <typename Table>
bool belongs_with_ledger(const Table& table) {
  const auto has = [&](const char* column) { return table.columns.contains(column); };
  return lower(table.stored_name).starts_with("_millrace_") ||
         std::ranges::all_of(std::array{"step", "line", "reason", "data", "_file_id"}, has);
}

}  // namespace millrace
