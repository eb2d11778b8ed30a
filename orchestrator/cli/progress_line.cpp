#include "orchestrator/cli/progress_line.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdio>

namespace millrace {

void show_status(const std::string& text) {
  std::fputs(("\r\033[K" + text).c_str(), stderr);
}

std::mutex& status_line_mutex() {
  static std::mutex mutex;
  return mutex;
}

std::string spell_time_left(std::chrono::duration<double> left) {
  const std::int64_t seconds = std::llround(std::ceil(left.count()));
  return seconds < 60 ? fmt::format("{}s", seconds)
                      : fmt::format("{}m {:02}s", seconds / 60, seconds % 60);
}

std::string describe_progress(const Progress& progress, double seconds) {
  const auto done = static_cast<double>(progress.bytes_done);
  std::string text = fmt::format("{} of {}, {}, {:.0f} MB/s", grouped(progress.files_done),
                                 counted(progress.files_expected, "file"),
                                 counted(progress.rows, "row"), done / 1e6 / seconds);
  if (done <= 0 || progress.files_begun == 0) return text;
  // Files that have not been examined yet are taken to be like those that have.
  const double total = static_cast<double>(progress.bytes_begun) *
                       std::max(1.0, static_cast<double>(progress.files_expected) /
                                         static_cast<double>(progress.files_begun));
  const std::chrono::duration<double> left(std::max(0.0, total - done) / done * seconds);
  return fmt::format("{}, {} left", text, spell_time_left(left));
}

ProgressLine::ProgressLine(const Progress& progress)
    : thread_([this, &progress] { keep_showing(progress); }) {}

void ProgressLine::keep_showing(const Progress& progress) const {
  double seconds = 0;
  try {
    for (;;) {
      const Stopwatch interval;
      stop_.sleep_for(std::chrono::milliseconds(200));
      const std::unique_lock lock(status_line_mutex(), std::try_to_lock);
      if (!lock) continue;
      seconds += interval.seconds();
      if (progress.files_expected > 0) show_status(describe_progress(progress, seconds));
    }
  } catch (const Stopped&) {
    show_status("");
  }
}

ProgressLine::~ProgressLine() {
  stop_.request();
  thread_.join();
}

}  // namespace millrace
