#pragma once

#include <future>
#include <vector>

#include "orchestrator/runner/owned_feed.h"
#include "orchestrator/runner/pass_state.h"
#include "orchestrator/runner/run_context.h"
#include "orchestrator/staging/staging.h"

namespace millrace {

// Acts on what the tasks made of a pass's files: records it, archives the loaded ones and
// quarantines the bad ones. For small files that takes as long as loading them, so the moves run
// on a thread of their own, and the next pass may start meanwhile.
class PassClosing {
 public:
  // Throws Error, and moves nothing, if a database no longer has what it committed.
  PassClosing(OwnedFeed& owned, PassState pass);

  // May be called from any thread.
  void await_moves() const { moves_.wait(); }

  // Waits for the moves and counts the files. One that was replaced meanwhile has stayed, and now
  // has the fate `changed`. Throws Error if the moves failed.
  PassState& finish();

 private:
  void record(const std::vector<FileRecord>& files);
  void record_and_move();
  void add_to_manifest();

  RunContext& context_;
  OwnedFeed& owned_;
  PassState pass_;
  std::vector<Outcome*> leaving_;
  std::vector<Departure> departures_;
  std::vector<ManifestLine> lines_;  // of the departures, in their order
  std::future<void> moves_;          // last, so that its destructor waits before the rest is gone
};

}  // namespace millrace
