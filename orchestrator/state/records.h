// What the history keeps. Times are UTC timestamps, and empty until they have happened.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tasks/core/row_counts.h"

namespace millrace {

enum class Status { running, succeeded, failed, stopped, interrupted };

std::string_view word_for(Status status);
Status status_from(std::string_view word);

struct FileTally {
  std::int64_t loaded = 0;
  std::int64_t duplicates = 0;
  std::int64_t quarantined = 0;  // or, where nothing is moved, refused
};

struct RunRecord {
  std::int64_t id = 0;
  std::string workflow;
  std::string folder;
  std::string staging;
  Status status = Status::running;
  std::string started_at;
  std::string ended_at;
  std::int64_t passes = 0;
  FileTally files;
  std::int64_t rows = 0;
  std::string error;
  std::string log_path;
};

struct TaskRecord {
  std::int64_t pass = 0;  // its number in the run; 0 outside the loop
  std::string name;
  std::string type;
  Status status = Status::running;
  std::string started_at;
  std::string ended_at;
  RowCounts rows;
  std::string error;
};

struct FileRecord {
  std::string name;
  std::string fate;  // "loaded", "duplicate", "quarantined", "refused" or "waiting"
  std::uint64_t size = 0;
  std::string hash;
  std::int64_t file_id = 0;  // in the first session's database; 0 if it has none
  RowCounts rows;
  std::string location;
  std::string error;

  // Filled when it is read back:
  std::int64_t run_id = 0;
  std::string workflow;
  std::string recorded_at;
};

// A pass that was begun and not finished, for the next run to resume.
struct OpenPass {
  std::string token;
  std::vector<std::string> names;
};

}  // namespace millrace
