#include "tasks/targets/target_pool.h"

#include "tasks/targets/sqlite/sqlite_target.h"

namespace millrace {

std::shared_ptr<Target> TargetPool::open(const std::string& location) {
  std::unique_ptr<Target> target;
  {
    const std::lock_guard lock(mutex_);
    if (auto idle = idle_.extract(location)) target = std::move(idle.mapped());
  }
  if (!target) {
    target = mode_ == Mode::real ? open_sqlite_target(location, stop_)
                                 : rehearse_sqlite_target(location, stop_);
  }
  return {target.release(), [this, location](Target* used) {
            used->rollback();
            const std::lock_guard lock(mutex_);
            idle_.emplace(location, used);
          }};
}

std::vector<std::string> TargetPool::files_of(const std::string& location) {
  return {location, location + "-wal", location + "-shm", location + "-journal"};
}

std::unique_ptr<Queryable> TargetPool::open_for_reading(const std::string& location,
                                                        const StopFlag& stop) {
  return open_sqlite_for_reading(location, stop);
}

}  // namespace millrace
