// Loads past deliveries again, from the archive or the quarantine.
#pragma once

#include <span>

#include "orchestrator/deliveries/chosen_deliveries.h"
#include "orchestrator/runner/owned_feed.h"

namespace millrace {

// For `millrace replay`. Throws Error or Stopped.
void replay_deliveries(OwnedFeed& owned, ChosenDeliveries& chosen);

// Gives located deliveries to the run's tasks, in as few passes as their parameters and the
// workflow allow, and counts them. Returns those that were loaded.
std::vector<PastDelivery*> load_again(OwnedFeed& owned, std::span<PastDelivery* const> deliveries,
                                      Recall::Purpose purpose);

// Tells the manifest what the ledgers now have of these deliveries, which ends a mend.
void end_mend(OwnedFeed& owned, std::span<PastDelivery* const> deliveries,
              std::vector<ManifestLine> more_lines = {});

}  // namespace millrace
