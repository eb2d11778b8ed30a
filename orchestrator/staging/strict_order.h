#pragma once

#include <functional>

#include "orchestrator/staging/staging.h"
#include "orchestrator/staging/staging_settings.h"

namespace millrace {

struct Hold {
  std::int64_t files = 0;
  std::string behind;
  bool by_quarantine = false;
};

// For `strict`: takes out of `listing` the files behind the first one that cannot go, because it
// is quarantined, awaits its marker or `is_stuck`. A mended file may pass its own hold.
Hold hold_back(Listing& listing, Staging& staging, Order order,
               const std::function<bool(const std::string& name)>& is_stuck);

}  // namespace millrace
