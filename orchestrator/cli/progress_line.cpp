#include "orchestrator/cli/progress_line.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdio>

namespace millrace {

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
  const std::int64_t left = std::llround(std::ceil(std::max(0.0, total - done) / done * seconds));
  return text + (left < 60 ? fmt::format(", {}s left", left)
                           : fmt::format(", {}m {:02}s left", left / 60, left % 60));
}

ProgressLine::ProgressLine(const Progress& progress)
    : thread_([this, &progress] {
        const Stopwatch stopwatch;
        try {
          for (;;) {
            stop_.sleep_for(std::chrono::milliseconds(200));
            if (progress.files_expected == 0) continue;
            const std::string line = "\r\033[K" + describe_progress(progress, stopwatch.seconds());
            std::fputs(line.c_str(), stderr);
          }
        } catch (const Stopped&) {
          std::fputs("\r\033[K", stderr);
        }
      }) {}

ProgressLine::~ProgressLine() {
  stop_.request();
  thread_.join();
}

}  // namespace millrace
