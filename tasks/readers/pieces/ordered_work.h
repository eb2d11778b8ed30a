#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

namespace millrace {

// Numbered jobs that several threads do side by side, while one thread uses their results in order.
// That thread makes all the calls here. It does jobs too, whenever it would otherwise wait.
class OrderedWork {
 public:
  // Must not throw.
  using Job = std::function<void(std::size_t number)>;

  // `threads` counts the caller's, so with 1 each job is done when it is awaited.
  OrderedWork(std::size_t threads, Job job);
  OrderedWork(const OrderedWork&) = delete;
  OrderedWork& operator=(const OrderedWork&) = delete;
  // Waits for the jobs that have begun, and drops the others.
  ~OrderedWork();

  // Lets all jobs with a number below `end` begin.
  void offer(std::size_t end);
  // Returns once that job is done. It must have been offered, and is awaited only once.
  void await(std::size_t number);

 private:
  void work();
  void do_next_job(std::unique_lock<std::mutex>& lock);

  std::size_t helpers_;
  Job job_;
  std::mutex mutex_;
  std::condition_variable has_offers_;
  std::condition_variable has_results_;
  std::size_t offered_ = 0;
  std::size_t begun_ = 0;
  std::set<std::size_t> done_;  // but not awaited yet
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace millrace
