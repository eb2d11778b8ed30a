#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "orchestrator/runner/summary.h"
#include "orchestrator/staging/staging.h"

namespace millrace {

// What the runs of a daemon have left in one staging folder.
//
// Thousands of files may be waiting to settle, and to look at each for every arrival would take
// longer than loading it. So a file that was seen to wait is trusted to go on waiting for a short
// while, unless an event names it. Trust can only delay a file, and never lets one load.
class Leftovers {
 public:
  // The names, without their folders, that events have touched; nothing if any may have been.
  using Touched = std::optional<std::set<std::string, std::less<>>>;

  // `take_touched` gives those since its last call.
  Leftovers(Duration trust, std::function<Touched()> take_touched)
      : trust_(trust), take_touched_(std::move(take_touched)) {}

  void remember(const std::string& name, const Leftover& leftover) { files_[name] = {leftover}; }
  void forget_all_but(const Listing& listing);
  // Call it after each listing, so that no file in that overtakes one that was completed before it.
  void heed_events();

  // Null if the name is none of them.
  const Leftover* find(const std::string& name) const;
  std::map<std::string, Leftover> all() const;
  // As Leftover::still_waits(), for the present version of that name.
  bool still_waits(const std::string& name, Staging& staging);

 private:
  struct File {
    Leftover leftover;
    std::chrono::steady_clock::time_point trusted_until;
  };

  Duration trust_;
  std::function<Touched()> take_touched_;
  std::unordered_map<std::string, File> files_;
};

}  // namespace millrace
