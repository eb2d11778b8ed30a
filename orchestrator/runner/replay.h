#pragma once

#include "orchestrator/deliveries/chosen_deliveries.h"
#include "orchestrator/runner/owned_feed.h"

namespace millrace {

// For `millrace replay`. Throws Error or Stopped.
void replay_deliveries(OwnedFeed& owned, ChosenDeliveries& chosen);

}  // namespace millrace
