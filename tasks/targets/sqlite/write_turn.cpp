#include "tasks/targets/sqlite/write_turn.h"

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

namespace millrace::sqlite {
namespace {

struct Queues {
  std::mutex mutex;
  std::condition_variable moved;
  std::map<std::string, std::list<const WriteTurn*>> by_path;
};

Queues& queues() {
  static Queues instance;
  return instance;
}

}  // namespace

WriteTurn::WriteTurn(std::string path, const StopFlag& stop) : path_(std::move(path)) {
  std::unique_lock lock(queues().mutex);
  auto& queue = queues().by_path[path_];
  queue.push_back(this);
  while (queue.front() != this) {
    if (stop.requested()) {
      leave();
      throw Stopped();
    }
    queues().moved.wait_for(lock, std::chrono::milliseconds(50));
  }
}

WriteTurn::~WriteTurn() {
  const std::lock_guard lock(queues().mutex);
  leave();
}

void WriteTurn::leave() {
  const auto queue = queues().by_path.find(path_);
  queue->second.remove(this);
  if (queue->second.empty()) queues().by_path.erase(queue);
  queues().moved.notify_all();
}

}  // namespace millrace::sqlite
