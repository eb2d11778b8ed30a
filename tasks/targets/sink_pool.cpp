#include "tasks/targets/sink_pool.h"

#include <fmt/core.h>

#include "tasks/system/disk.h"
#include "tasks/targets/postgres/postgres_sink.h"
#include "tasks/targets/sqlite/sqlite_sink.h"

namespace millrace {
namespace {

std::unique_ptr<Sink> connect_sink(const DatabaseSetting& database, const StopFlag& stop,
                                   SinkPool::Mode mode) {
  return database.is_postgres() ? open_postgres_sink(database, mode == SinkPool::Mode::rehearsal)
                                : open_sqlite_sink(database.name, stop, mode);
}

}  // namespace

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
  if (!sink) sink = connect_sink(database, stop_, mode_);
  sink->fence = fence_;
  sink->existing_tables = existing_tables;
  return {sink.release(), [this, name = database.name](Sink* used) {
            used->rollback();
            const std::lock_guard lock(mutex_);
            idle_.emplace(name, used);
          }};
}

std::shared_ptr<Queryable> SinkPool::open_for_reading(const DatabaseSetting& database,
                                                      const StopFlag& stop) {
  if (!database.is_postgres() && !system_disk().stat(database.name))
    throw Error(fmt::format("there is no database {}; correct its path", database.name));
  const std::shared_ptr<Sink> sink = connect_sink(database, stop, Mode::reading);
  return {sink, &sink->sql()};
}

}  // namespace millrace
