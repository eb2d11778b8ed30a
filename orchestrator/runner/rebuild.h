#pragma once

#include "orchestrator/runner/owned_feed.h"

namespace millrace {

// For `millrace rebuild`: makes the databases have the deliveries that the manifest says stand.
// Throws Error or Stopped. Running it again carries on.
void rebuild_databases(OwnedFeed& owned);

}  // namespace millrace
