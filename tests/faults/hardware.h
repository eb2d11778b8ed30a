#pragma once

#include "tests/faults/durability.h"
#include "tests/faults/traps.h"

namespace millrace::testing {

// What the faulty disk and the faulty database layer share. `traps.mutex` guards all of it.
struct Hardware {
  Durability durability;
  Traps traps;
  // Syncs that report success and do nothing, to show that the tests would miss them.
  CallFilter forgets_sync;

  bool honours(const Call& sync) const { return !forgets_sync || !forgets_sync(sync); }
};

}  // namespace millrace::testing
