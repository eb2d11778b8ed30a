#include "orchestrator/runner/pass_state.h"

namespace millrace {

PassState::PassState(Pass pass) : pass_(std::move(pass)) {
  for (auto& delivery : pass_.files) {
    index_[delivery.get()] = files_.size();
    files_.push_back({.outcome = {.delivery = std::move(delivery)}});
  }
  pass_.files.clear();
}

Pass PassState::view() const {
  Pass pass = pass_;
  for (const File& file : files_) {
    if (is_in_play(file.outcome.fate)) {
      pass.files.push_back(file.outcome.delivery);
    } else if (pass.strict) {
      break;
    }
  }
  return pass;
}

void PassState::absorb(const std::string& task, TaskReport report) {
  for (Outcome& news : report.pass_files) {
    File& file = files_[index_.at(news.delivery.get())];
    Outcome& known = file.outcome;
    if (!is_in_play(news.fate)) {
      known.fate = news.fate;
      known.fault = std::move(news.fault);
      known.hash = std::move(news.hash);
      file.refused_by = task;
      continue;
    }
    ++file.sessions;
    if (news.file_id != 0) file.receipts.push_back({task, report.database, news.file_id});
    if (known.fate == Fate::untouched) {
      known = std::move(news);
    } else if (news.fate == Fate::loaded && is_in_play(known.fate)) {
      known.fate = Fate::loaded;
      known.rows.add(news.rows);
      known.resumed |= news.resumed;
      known.reused_name |= news.reused_name;
      known.replaced |= news.replaced;
    }
  }
}

}  // namespace millrace
