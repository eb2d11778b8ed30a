#pragma once

#include <memory>
#include <string>

#include "tasks/system/stop.h"
#include "tasks/targets/sink_pool.h"

namespace millrace {

// Opens the SQLite file at a real path, and creates it if it is absent. For reading, it does not
// even set the journal mode. A rehearsal gets a scratch database with the file's tables, ledger and
// catalogue, but none of its rows; the real one is only read, and is not created.
std::unique_ptr<Sink> open_sqlite_sink(const std::string& path, const StopFlag& stop,
                                       SinkPool::Mode mode);

}  // namespace millrace
