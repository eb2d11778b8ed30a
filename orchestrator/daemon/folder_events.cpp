#include "orchestrator/daemon/folder_events.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <cstring>
#include <utility>

#include "tasks/system/disk.h"

namespace millrace {
namespace {

// Past these, it is cheaper to look at every file than to follow the events.
constexpr std::size_t kMostTouched = 1000;
constexpr int kMostReads = 4;

}  // namespace

FolderEvents::FolderEvents()
    : inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), quit_(eventfd(0, EFD_CLOEXEC)) {
  if (!quit_.is_open()) throw DiskError("create", "an event descriptor", errno);
  thread_ = std::thread([this] { relay(); });
}

FolderEvents::~FolderEvents() {
  eventfd_write(quit_.get(), 1);
  thread_.join();
}

bool FolderEvents::watch(const std::vector<std::string>& folders, Doorbell& bell) {
  constexpr std::uint32_t kEvents = IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_ATTRIB |
                                    IN_DELETE | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR;
  // Outside the lock: looking up a path on a dead mount must hold up nobody else.
  std::set<int> wanted;
  for (const std::string& folder : folders)
    wanted.insert(inotify_add_watch(inotify_.get(), folder.c_str(), kEvents));
  wanted.erase(-1);

  const std::lock_guard lock(mutex_);
  bool any_new = false;
  for (const int number : wanted) any_new |= bells_[number].insert(&bell).second;
  for (const int number : watches_[&bell]) {
    if (wanted.contains(number)) continue;
    bells_[number].erase(&bell);
    if (!bells_[number].empty()) continue;
    inotify_rm_watch(inotify_.get(), number);
    bells_.erase(number);
  }
  watches_[&bell] = std::move(wanted);
  if (folders.empty()) watches_.erase(&bell);
  if (folders.empty() || any_new) touched_.erase(&bell);
  return any_new;
}

Leftovers::Touched FolderEvents::take_touched(Doorbell& bell) {
  const std::lock_guard lock(mutex_);
  if (!watches_.contains(&bell)) return std::nullopt;
  for (int reads = 0; read_events();) {
    if (++reads < kMostReads) continue;
    touched_[&bell].reset();
    break;
  }
  return std::exchange(touched_[&bell], Leftovers::Touched(std::in_place));
}

void FolderEvents::relay() {
  for (;;) {
    std::array<pollfd, 2> waits{{{quit_.get(), POLLIN, 0}, {inotify_.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (waits[0].revents != 0) return;
    const std::lock_guard lock(mutex_);
    read_events();
  }
}

// Returns false if there were none.
bool FolderEvents::read_events() {
  const ssize_t size = read(inotify_.get(), block_.data(), block_.size());
  inotify_event event{};
  for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
    const char* start = &block_[static_cast<std::size_t>(at)];
    std::memcpy(&event, start, sizeof event);
    if ((event.mask & IN_Q_OVERFLOW) != 0) {
      for (const auto& [number, bells] : bells_) tell(bells, "");
    } else if (const auto bells = bells_.find(event.wd); bells != bells_.end()) {
      const bool is_file = event.len > 0 && (event.mask & IN_ISDIR) == 0;
      tell(bells->second, is_file ? start + sizeof event : "");
    }
  }
  return size > 0;
}

// Without a name, any file may have been touched.
void FolderEvents::tell(const std::set<Doorbell*>& bells, std::string_view name) {
  for (Doorbell* bell : bells) {
    Leftovers::Touched& touched = touched_[bell];
    if (touched && (name.empty() || touched->size() == kMostTouched)) touched.reset();
    if (touched) touched->emplace(name);
    bell->ring();
  }
}

}  // namespace millrace
