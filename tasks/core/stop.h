#pragma once

#include <atomic>
#include <chrono>

#include "tasks/core/error.h"

namespace millrace {

// A request to stop at the next safe point. Safe to use from any thread and in a signal handler.
class StopFlag {
 public:
  StopFlag() = default;
  // Also counts as requested whenever `outer` is, which must outlive this flag.
  explicit StopFlag(const StopFlag* outer) : outer_(outer) {}

  void request() noexcept { requested_.store(true); }
  bool requested() const noexcept {
    return requested_.load(std::memory_order_relaxed) || (outer_ != nullptr && outer_->requested());
  }
  // Throws Stopped if a stop was requested.
  void check() const {
    if (requested()) throw Stopped();
  }
  // Throws Stopped within a few milliseconds of a request.
  void sleep_for(std::chrono::nanoseconds time) const;

 private:
  std::atomic<bool> requested_{false};
  const StopFlag* outer_ = nullptr;
};

}  // namespace millrace
