#pragma once

#include <memory>
#include <string>

#include "tasks/system/stop.h"
#include "tasks/targets/sink.h"

namespace millrace {

// Opens the SQLite file at a real path, and creates it if it is absent.
std::unique_ptr<Sink> open_sqlite_sink(const std::string& path, const StopFlag& stop);
// For reading only. It does not even set the journal mode.
std::unique_ptr<Sink> inspect_sqlite_sink(const std::string& path, const StopFlag& stop);

// A scratch database with the tables, ledger and catalogue of the one at `path`, but none of its
// rows. The real one is only read, and is not created.
std::unique_ptr<Sink> rehearse_sqlite_sink(const std::string& path, const StopFlag& stop);

std::unique_ptr<Queryable> open_sqlite_for_reading(const std::string& path, const StopFlag& stop);

}  // namespace millrace
