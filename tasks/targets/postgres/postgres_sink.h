#pragma once

#include <memory>

#include "tasks/databases/database_setting.h"
#include "tasks/targets/sink.h"

namespace millrace {

// If it `rehearses`, it writes to temporary copies of the tables, ledger and catalogue, which have
// none of the rows.
std::unique_ptr<Sink> open_postgres_sink(const DatabaseSetting& database, bool rehearses);

}  // namespace millrace
