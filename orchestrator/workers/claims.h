#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "orchestrator/workers/lifeline.h"

namespace millrace::postgres {

// The names that one worker has taken for one pass: a row of `_millrace_claims`.
struct Claim {
  enum class State {
    claimed,
    loaded,  // its tasks have run
    done,    // and its files have left, as far as they will
  };

  std::int64_t ticket = 0;  // rises in the order in which they were made
  State state = State::claimed;
  std::vector<std::string> names;
};

// The claims on one staging location. A claim holds for as long as its worker's lifeline.
class Claims {
 public:
  // `location` is the same on every host.
  Claims(Lifeline& lifeline, std::string location);

  // Takes the location for the rest of the lifeline. False if that must wait.
  bool try_to_join(bool alone);
  std::int64_t workers();

  // Runs `action` while no other worker does. The calls from here on need that, but for the last.
  void while_dealing(const StopFlag& stop, const std::function<void()>& action);

  // Frees what workers who are gone have claimed, once `tidy_up` has finished their moves. With
  // `in_turn`, the claims that were waiting behind those are withdrawn too.
  void sweep(bool in_turn, const std::function<void()>& tidy_up);
  // Those made since the last call, and, without their names, those of `open` that are still there.
  std::vector<Claim> news(const std::vector<std::int64_t>& open);
  // Lets the next news() begin afresh, with the claims that are not done.
  void forget_done();
  std::int64_t add(std::span<const std::string> names);

  void set_state(std::int64_t ticket, Claim::State state);

 private:
  Lifeline& lifeline_;
  std::string location_;
  std::int32_t key_;
  std::int64_t last_ticket_ = 0;
  bool afresh_ = true;
};

}  // namespace millrace::postgres
