#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "tasks/system/clock.h"
#include "tasks/system/stop.h"

namespace millrace {

// Shows a person how long a run will wait for files to settle, and lets them cut that short.
class Countdown {
 public:
  virtual ~Countdown() = default;

  // Shows the figures, and waits for a moment. Returns true once the person has asked for the files
  // to be loaded now. Throws Stopped.
  virtual bool tick(std::int64_t files, Duration left, const StopFlag& stop) = 0;
};

// May be called from any thread, and waits for an earlier countdown to end.
using StartCountdown = std::function<std::unique_ptr<Countdown>()>;

}  // namespace millrace
