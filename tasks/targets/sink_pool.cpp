#include "tasks/targets/sink_pool.h"

#include "tasks/targets/postgres/postgres_sink.h"
#include "tasks/targets/sqlite/sqlite_sink.h"

namespace millrace {

std::shared_ptr<Sink> SinkPool::open(const DatabaseSetting& database,
                                     const ExistingTables& existing_tables) {
  if (only_ != nullptr) {
    only_->existing_tables = existing_tables;
    return {only_, [](Sink* used) { used->rollback(); }};
  }
  std::unique_ptr<Sink> sink;
  {
    const std::lock_guard lock(mutex_);
    if (auto idle = idle_.extract(database.name)) sink = std::move(idle.mapped());
  }
  if (!sink && database.is_postgres()) {
    sink = open_postgres_sink(database, mode_ == Mode::rehearsal);
  } else if (!sink) {
    const auto open_file = mode_ == Mode::real      ? open_sqlite_sink
                           : mode_ == Mode::reading ? inspect_sqlite_sink
                                                    : rehearse_sqlite_sink;
    sink = open_file(database.name, stop_);
  }
  sink->fence = fence_;
  sink->existing_tables = existing_tables;
  return {sink.release(), [this, name = database.name](Sink* used) {
            used->rollback();
            const std::lock_guard lock(mutex_);
            idle_.emplace(name, used);
          }};
}

std::unique_ptr<Queryable> SinkPool::open_for_reading(const DatabaseSetting& database,
                                                      const StopFlag& stop) {
  return database.is_postgres() ? open_postgres_for_reading(database)
                                : open_sqlite_for_reading(database.name, stop);
}

}  // namespace millrace
