#include "orchestrator/runner/spared_names.h"

#include "tasks/system/paths.h"

namespace millrace {

void spare_names(Log& log, const Listing& listing) {
  for (const Listing::Entry& file : listing.files) log.spare(file.name);
  for (const Listing::Ignored& file : listing.ignored) log.spare(file.name);
}

void spare_names(Log& log, const TaskReport& report) {
  report.each_outcome([&](const Outcome& outcome) {
    if (!outcome.is_file || !outcome.delivery) return;
    log.spare(outcome.delivery->tag());
    log.spare(outcome.fault.member);
  });
}

void spare_place(const RunContext& context, const std::string& place) {
  const StagingSettings& settings = *context.workflow.staging;
  const std::string& archive = settings.archive.path;
  const std::string& quarantine = settings.quarantine.path;
  // One may lie in the other.
  const bool is_archived = is_within(place, archive) &&
                           !(is_within(place, quarantine) && is_within(quarantine, archive));
  const std::string& folder = is_archived ? archive : quarantine;
  if (!is_within(place, folder)) return;
  const bool has_secret = context.log.secrets().hide(folder) != folder;
  context.log.spare(has_secret ? name_below(place, folder) : place);
}

}  // namespace millrace
