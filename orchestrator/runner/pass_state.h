#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "tasks/core/task.h"

namespace millrace {

// Where each file of a pass stands, over all the sessions that have had it.
class PassState {
 public:
  // A session's ledger row for a file.
  struct Receipt {
    std::string session;
    std::string database;
    std::int64_t file_id;
  };
  struct File {
    Outcome outcome;  // loaded if any session loaded it, unless one could not
    std::vector<Receipt> receipts;
    std::size_t sessions = 0;  // that loaded it or had it already
    std::string refused_by;
  };

  explicit PassState(Pass pass);

  // The pass as the next task sees it: without the files that an earlier one could not take.
  Pass view() const;
  void absorb(const std::string& task, TaskReport report);

  const std::string& token() const { return pass_.token; }
  std::vector<File>& files() { return files_; }

 private:
  Pass pass_;
  std::vector<File> files_;
  std::unordered_map<const Delivery*, std::size_t> index_;
};

inline bool is_in_play(Fate fate) {
  return fate == Fate::untouched || fate == Fate::loaded || fate == Fate::duplicate;
}

}  // namespace millrace
