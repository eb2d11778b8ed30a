// Lets one kind of mishap strike a feed at its first call, its second, and so on to its last.
//
// By default a sweep leaves out calls that are like their neighbours. MILLRACE_FAULT_ROUND=1 makes
// it strike every one, which takes minutes. Each higher round chooses other writes to lose.
#pragma once

#include "tests/faults/feeds.h"

namespace millrace::testing {

struct Mishap {
  std::string name;
  // Runs the feed's command with the mishap at the nth call, and returns that run. An exit code of
  // 1 means that the user would run the command again.
  std::function<Attempt(Machine& machine, const Feed& feed, int n)> strike;
};

Mishap one_failure();
Mishap lasting_failure();
Mishap full_disk();
Mishap stop_request();
// Nothing unsynced survives.
Mishap power_cut();
// A seeded part of what is unsynced survives.
Mishap ragged_power_cut();
// The next run finds the killed one's unsynced work, and loses power before it syncs a target.
Mishap kill_then_power_cut();

struct Sweep {
  int calls = 0;        // up to the last that was struck
  std::string problem;  // at the last of them; empty if the feed always came to its right end
};

// After each mishap, runs the command again if it failed, cuts the power, and checks the result.
// With a `stride` above 1, only every so many calls are struck, from one that the mishap decides.
Sweep sweep(const Feed& feed, const Mishap& mishap, int stride,
            const CallFilter& forgets_sync = {});

}  // namespace millrace::testing
