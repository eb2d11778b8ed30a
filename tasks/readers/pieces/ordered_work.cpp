#include "tasks/readers/pieces/ordered_work.h"

#include <utility>

namespace millrace {

OrderedWork::OrderedWork(std::size_t threads, Job job)
    : helpers_(threads - 1), job_(std::move(job)) {}

OrderedWork::~OrderedWork() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  has_offers_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void OrderedWork::offer(std::size_t end) {
  {
    const std::lock_guard lock(mutex_);
    offered_ = end;
  }
  has_offers_.notify_all();
  // A lone job is not worth a thread, so each starts only once there is a job for it.
  while (threads_.size() < helpers_ && threads_.size() + 1 < end)
    threads_.emplace_back([this] { work(); });
}

void OrderedWork::await(std::size_t number) {
  std::unique_lock lock(mutex_);
  while (done_.erase(number) == 0) {
    if (begun_ < offered_) {
      do_next_job(lock);
    } else {
      has_results_.wait(lock);
    }
  }
}

void OrderedWork::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    has_offers_.wait(lock, [&] { return is_ending_ || begun_ < offered_; });
    if (is_ending_) return;
    do_next_job(lock);
    has_results_.notify_one();
  }
}

void OrderedWork::do_next_job(std::unique_lock<std::mutex>& lock) {
  const std::size_t number = begun_++;
  lock.unlock();
  job_(number);
  lock.lock();
  done_.insert(number);
}

}  // namespace millrace
