#include "orchestrator/runner/rejects_news.h"

namespace millrace {

std::vector<RejectsNews> rejects_news(const TaskReport& report) {
  // A session that rejects nothing may have an ordinary table of the same name.
  const bool has_rejects = !report.tolerates_rejects && report.steps.total().rejected > 0;
  std::vector<RejectsNews> news;
  const auto add = [&](const Outcome& outcome, bool can_be_replayed) {
    if (outcome.fate != Fate::loaded) return;
    const bool is_replayed = outcome.delivery->recall() != nullptr;
    const bool replaces_name = !can_be_replayed || (outcome.replaced && !is_replayed);
    const std::int64_t rows = has_rejects ? outcome.rows.of(report.rejects_table) : 0;
    if (rows > 0 || is_replayed || replaces_name)
      news.push_back({outcome.delivery->tag(), outcome.hash, outcome.file_id, rows, replaces_name});
  };
  for (const Outcome& outcome : report.pass_files) add(outcome, /*can_be_replayed=*/true);
  // What mends a query or a `file` is its next load.
  for (const Outcome& outcome : report.other_files) add(outcome, /*can_be_replayed=*/false);
  return news;
}

}  // namespace millrace
