#include "orchestrator/staging/file_clock.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ctime>
#include <thread>

namespace millrace {
namespace {

constexpr Duration kSlowestTick = std::chrono::milliseconds(10);
constexpr Duration kBetweenReadings = std::chrono::microseconds(200);

// Others may round their times, or get them from a server.
bool has_kernel_times(const std::string& folder) {
  constexpr std::array<std::uint32_t, 4> kKinds{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,
                                                BTRFS_SUPER_MAGIC, TMPFS_MAGIC};
  struct statfs system {};
  return statfs(folder.c_str(), &system) == 0 &&
         std::ranges::count(kKinds, static_cast<std::uint32_t>(system.f_type)) > 0;
}

// The earliest time that the kernel could give a file now.
Time kernel_file_time() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
  return Time(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

}  // namespace

void await_file_clock(const std::string& folder, Time changed) {
  const Duration longest = std::min<Duration>(changed + kSlowestTick - now(), kSlowestTick);
  if (longest <= Duration()) return;
  if (!has_kernel_times(folder)) return std::this_thread::sleep_for(longest);
  for (const Stopwatch waiting; kernel_file_time() <= changed && waiting.elapsed() < longest;)
    std::this_thread::sleep_for(kBetweenReadings);
}

}  // namespace millrace
