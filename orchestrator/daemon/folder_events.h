#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "orchestrator/daemon/doorbell.h"
#include "orchestrator/runner/leftovers.h"
#include "tasks/system/descriptor.h"

namespace millrace {

// Rings doorbells when something may have arrived in a folder. That is only ever a hint: events
// get lost, and network file systems send none, so listeners also look on a timer. Thread-safe.
class FolderEvents {
 public:
  FolderEvents();
  FolderEvents(const FolderEvents&) = delete;
  FolderEvents& operator=(const FolderEvents&) = delete;
  ~FolderEvents();

  // Makes these the only folders that ring `bell`. Call it before each look, since a path may now
  // be another folder; and with none before `bell` is destroyed. Returns true if any is new.
  bool watch(const std::vector<std::string>& folders, Doorbell& bell);
  // What has been touched in the folders of `bell` since the last call, up to this very moment.
  Leftovers::Touched take_touched(Doorbell& bell);

 private:
  void relay();
  // Both need the mutex.
  bool read_events();
  void tell(const std::set<Doorbell*>& bells, std::string_view name);

  Descriptor inotify_;
  Descriptor quit_;
  std::mutex mutex_;
  std::map<int, std::set<Doorbell*>> bells_;  // by inotify watch
  std::map<Doorbell*, std::set<int>> watches_;
  std::map<Doorbell*, Leftovers::Touched> touched_;
  std::vector<char> block_ = std::vector<char>(1U << 16U);
  std::thread thread_;
};

}  // namespace millrace
