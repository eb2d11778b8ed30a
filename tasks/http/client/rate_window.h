#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "tasks/http/client/service_settings.h"

namespace millrace {

// Keeps requests to a rate. Each counts from its start until a whole period after its reply,
// since the server may have seen it at any moment between. Thread-safe.
class RateWindow {
 public:
  // One for all the passes, sessions and runs of this process that call a service at this rate.
  static RateWindow& of(const std::string& origin, const RateLimit& limit);

  explicit RateWindow(const RateLimit& limit) : limit_(limit) {}

  // If it returns true, a request may start, and end() must follow.
  bool try_start();
  void end();

 private:
  RateLimit limit_;
  std::mutex mutex_;
  std::size_t under_way_ = 0;
  std::deque<std::chrono::steady_clock::time_point> ends_;
};

}  // namespace millrace
