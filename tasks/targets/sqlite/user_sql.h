#pragma once

#include <optional>
#include <string>

#include "tasks/targets/sqlite/database.h"

namespace millrace::sqlite {

// Does the work of Target::execute.
std::optional<std::string> run_user_sql(Database& database, const std::string& sql,
                                        const StopFlag& stop);

}  // namespace millrace::sqlite
