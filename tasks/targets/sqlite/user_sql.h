#pragma once

#include <optional>
#include <string>

#include "tasks/targets/sqlite/database.h"
#include "tasks/targets/target.h"

namespace millrace::sqlite {

// Does the work of Target::execute.
std::optional<std::string> run_user_sql(Database& database, const std::string& sql,
                                        const StopFlag& stop);

// Does the work of Queryable::query.
std::set<std::string> run_user_query(Database& database, const std::string& sql,
                                     const StopFlag& stop, const Queryable::Receiver& receiver);

}  // namespace millrace::sqlite
