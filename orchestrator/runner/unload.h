// Takes the rows of past deliveries out.
#pragma once

#include <vector>

#include "orchestrator/deliveries/chosen_deliveries.h"
#include "orchestrator/runner/owned_feed.h"

namespace millrace {

// For `millrace unload`. Throws Error or Stopped, and has then changed nothing.
void unload_deliveries(OwnedFeed& owned, ChosenDeliveries& chosen);

// A load whose rows are to go, with the status and the revision that it is to have.
struct Removed {
  const PastDelivery* delivery = nullptr;
  std::size_t database = 0;
  Load load;
};

// Removes their rows and brings back what they had overwritten. No database commits before all are
// done. With `accepts_gap`, rows that cannot be put right are no obstacle.
void take_out(OwnedFeed& owned, std::vector<Removed> loads, bool accepts_gap);

}  // namespace millrace
