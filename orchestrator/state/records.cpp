#include "orchestrator/state/records.h"

#include <algorithm>
#include <array>

#include "tasks/interface/delivery.h"
#include "tasks/system/parsing.h"

namespace millrace {
namespace {

constexpr auto kStatuses = std::to_array<std::string_view>(
    {"running", "succeeded", "failed", "stopped", "aborted", "interrupted", "skipped"});
constexpr auto kTriggers =
    std::to_array<std::string_view>({"command line", "pmcmd", "watch", "schedule", "workflow",
                                     "api", "replay", "unload", "deadline", "rebuild", "prune"});

}  // namespace

std::string_view word_for(Status status) {
  return kStatuses.at(static_cast<std::size_t>(status));
}

std::string_view word_for(Trigger trigger) {
  return kTriggers.at(static_cast<std::size_t>(trigger));
}

std::string_view RunRecord::outcome() const {
  if (status != Status::succeeded) return word_for(status);
  if (files.loaded == 0 && rows == 0 && (trigger == Trigger::replay || files.quarantined > 0))
    return "loaded nothing";
  return files.quarantined > 0 || rejected > 0 ? "partly loaded" : word_for(status);
}

void TaskRecord::add_later(const TaskRecord& later) {
  if (later.status == Status::skipped) return;
  TaskRecord sum = later;
  if (status != Status::skipped) sum.started_at = started_at;
  sum.rows = rows;
  sum.rows.add(later.rows);
  sum.steps = steps;
  sum.steps.add(later.steps);
  sum.files.add(files);
  *this = std::move(sum);
}

std::string FileRecord::note() const {
  return fate == "quarantined" && !location.empty() ? location + std::string(kNoteSuffix) : "";
}

Status status_from(std::string_view word) {
  return parse_word<Status>(kStatuses, word).value_or(Status::failed);
}

Trigger trigger_from(std::string_view word) {
  return parse_word<Trigger>(kTriggers, word).value_or(Trigger::command_line);
}

}  // namespace millrace
