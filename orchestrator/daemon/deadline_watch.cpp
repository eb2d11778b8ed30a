#include "orchestrator/daemon/deadline_watch.h"

#include "orchestrator/state/shared_files.h"

namespace millrace {

Lateness lateness_of(const Workflow& workflow, const Home& home, Time watched_since) {
  History history(home);
  const History::Landmarks known = history.landmarks(workflow.folder(), workflow.name());
  Lateness lateness{known.last_load};
  if (workflow.coordinator() != nullptr) {
    try {
      lateness.last_load =
          std::max(lateness.last_load, last_shared_load(*workflow.coordinator(), workflow.name()));
    } catch (const Error&) {
      // Then nobody is loading, and the alert is right.
    }
  }
  const Schedule& deadline = *workflow.deadline;
  const std::optional<Time> met =
      lateness.last_load
          ? deadline.next_after(*lateness.last_load)
          : std::optional(std::min(
                watched_since, known.first_alert.value_or(Time::max()) - std::chrono::seconds(1)));
  if (!met) return lateness;
  lateness.late_from = deadline.next_after(*met);
  lateness.next_alert = deadline.next_after(std::max(*met, known.last_alert.value_or(Time())));
  return lateness;
}

}  // namespace millrace
