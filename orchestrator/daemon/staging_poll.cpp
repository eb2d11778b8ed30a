#include "orchestrator/daemon/staging_poll.h"

#include <algorithm>
#include <utility>

#include "orchestrator/runner/arrival.h"
#include "orchestrator/runner/owned_feed.h"
#include "orchestrator/staging/strict_order.h"
#include "tasks/system/limits.h"

namespace millrace {

StagingPoll::StagingPoll(const Workflow& workflow, const Home& home, Leftovers leftovers)
    : settings_(*workflow.staging),
      staging_(open_staging(workflow, home, settings_.keep)),
      leftovers_(std::move(leftovers)),
      folders_{settings_.path.path} {}

bool StagingPoll::has_work(std::int64_t least, const StopFlag& stop) {
  has_waiting_file_ = false;
  Listing listing = staging_->list();
  folders_.resize(1);
  for (const std::string& name : listing.subfolders)
    folders_.push_back(settings_.path.path + "/" + name);
  leftovers_.forget_all_but(listing);
  leftovers_.heed_events();
  if (staging_->has_unfinished_moves()) return true;

  // Such a file needs no marker, and holds nothing back.
  for (Listing::Entry& file : listing.files)
    file.awaits_marker = file.awaits_marker && !is_untaken(file.name);
  if (settings_.strict)
    hold_back(listing, *staging_, settings_.order,
              [](const std::string& /*name*/) { return false; });
  std::erase_if(listing.files, [](const Listing::Entry& file) { return file.awaits_marker; });
  std::int64_t ready = 0;
  for (const Listing::Entry& file : listing.files) {
    if (leftovers_.still_waits(file.name, *staging_)) {
      has_waiting_file_ = true;
    } else if (const auto delivery = staging_->peek(file.name); !delivery) {
      continue;
    } else if (is_ready(delivery, stop)) {
      if (++ready >= least) return true;
      continue;
    }
    if (settings_.strict && !settings_.keep && !is_untaken(file.name)) break;
  }
  return false;
}

bool StagingPoll::is_untaken(const std::string& name) const {
  const Leftover* known = leftovers_.find(name);
  return known != nullptr && known->is_untaken;
}

bool StagingPoll::is_ready(const std::shared_ptr<const Delivery>& delivery, const StopFlag& stop) {
  const Leftover* known = leftovers_.find(delivery->name());
  if (known != nullptr && !known->until_settled && known->stamp == delivery->stamp())
    return known->until && *known->until <= now();
  Outcome outcome;
  if (delivery->size() > 4 * kMiB) {
    // Too large to read at every poll while it grows, or twice once it has arrived.
    note_failure(outcome,
                 [&] { outcome.fate = delivery->has_writer() ? Fate::changed : Fate::untouched; });
  } else {
    outcome = examine_arrival(delivery, true, stop);
    if (outcome.fate == Fate::waiting)
      leftovers_.remember(delivery->name(), {.stamp = delivery->stamp(), .until_settled = true});
  }
  const bool waits = outcome.fate == Fate::waiting || outcome.fate == Fate::changed;
  has_waiting_file_ |= waits;
  return !waits;
}

void StagingPoll::remember(const std::map<std::string, Leftover>& leftovers) {
  for (const auto& [name, leftover] : leftovers) leftovers_.remember(name, leftover);
}

}  // namespace millrace
