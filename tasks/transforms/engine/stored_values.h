#pragma once

#include <optional>
#include <string>

#include "tasks/transforms/engine/session_state.h"

namespace millrace {

// The highest value in a column of the session's database, as text. There is none if the table or
// the column is missing, or has only NULLs. It reads the whole table, in the sink's transaction.
std::optional<std::string> highest_stored_value(const SessionState& session,
                                                const std::string& table,
                                                const std::string& column);

}  // namespace millrace
