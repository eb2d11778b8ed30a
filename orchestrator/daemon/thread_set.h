#pragma once

#include <future>
#include <list>
#include <mutex>

namespace millrace {

// Threads that end by themselves. Destroying the set waits for them. Thread-safe.
class ThreadSet {
 public:
  template <typename Action>
  void start(Action action) {
    const std::lock_guard lock(mutex_);
    drop_ended();
    threads_.push_back(std::async(std::launch::async, std::move(action)));
  }

  bool empty() {
    const std::lock_guard lock(mutex_);
    drop_ended();
    return threads_.empty();
  }

 private:
  void drop_ended() {
    threads_.remove_if([](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  }

  std::mutex mutex_;
  std::list<std::future<void>> threads_;
};

}  // namespace millrace
