#include "tasks/http/client/rate_window.h"

#include <map>
#include <tuple>

namespace millrace {

RateWindow& RateWindow::of(const std::string& origin, const RateLimit& limit) {
  static std::mutex mutex;
  static std::map<std::tuple<std::string, std::size_t, Duration>, RateWindow> windows;
  const std::lock_guard lock(mutex);
  return windows.try_emplace({origin, limit.requests, limit.period}, limit).first->second;
}

bool RateWindow::try_start() {
  const std::lock_guard lock(mutex_);
  while (!ends_.empty() && ends_.front() + limit_.period < std::chrono::steady_clock::now())
    ends_.pop_front();
  if (under_way_ + ends_.size() >= limit_.requests) return false;
  ++under_way_;
  return true;
}

void RateWindow::end() {
  const std::lock_guard lock(mutex_);
  --under_way_;
  ends_.push_back(std::chrono::steady_clock::now());
}

}  // namespace millrace
