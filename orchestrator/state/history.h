#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/state/home.h"
#include "orchestrator/state/records.h"

namespace millrace {

// Answers questions about past and present runs. Creates nothing in a home that has no history.
class History {
 public:
  explicit History(const Home& home);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  struct Filter {
    std::optional<std::string> workflow;
    std::optional<std::int64_t> run;
    std::optional<std::string> name;  // files only: a name, a name in any subfolder, or a pattern
    std::int64_t limit = 20;
  };

  // Newest first. A run whose process is gone is given as interrupted.
  std::vector<RunRecord> runs(const Filter& filter);
  std::vector<FileRecord> files(const Filter& filter);
  // In the order in which they started.
  std::vector<TaskRecord> tasks(const RunRecord& run);

 private:
  void mark_if_dead(RunRecord& run);

  const Home& home_;
  std::unique_ptr<sqlite::Database> state_;
};

}  // namespace millrace
