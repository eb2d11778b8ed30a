#pragma once

#include <boost/json/object.hpp>
#include <optional>
#include <string>

#include "orchestrator/state/records.h"
#include "tasks/system/disk.h"

namespace millrace {

struct LogQuery {
  std::optional<std::uint64_t> from;  // the byte to start at; without it, the log's end is given
  std::string task;                   // unless it is empty, only this task's lines
  std::string search;                 // likewise, only the lines that have this in any letter case
};

// Whole lines of a run's log, and never much more than 128 KiB of them.
boost::json::object log_report(Disk& disk, const RunRecord& run, const LogQuery& query);

}  // namespace millrace
