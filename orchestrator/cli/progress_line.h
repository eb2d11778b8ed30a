#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "tasks/interface/task.h"

namespace millrace {

// Puts `text` in place of the status line, which is the last line on stderr's terminal.
void show_status(const std::string& text);

// Held by whoever is using that line.
std::mutex& status_line_mutex();

// "3s" or "2m 05s", rounded up.
std::string spell_time_left(std::chrono::duration<double> left);

// "1,200 of 5,000 files, 48,113 rows, 212 MB/s, 3s left"
std::string describe_progress(const Progress& progress, double seconds);

// Keeps the status line up to date for as long as it lives, and then wipes it. While someone else
// holds status_line_mutex(), it shows nothing and its clock stands still.
class ProgressLine {
 public:
  explicit ProgressLine(const Progress& progress);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

 private:
  void keep_showing(const Progress& progress) const;

  StopFlag stop_;
  std::thread thread_;
};

}  // namespace millrace
