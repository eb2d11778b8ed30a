#include "orchestrator/cli/terminal_countdown.h"

#include <fmt/core.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "orchestrator/cli/progress_line.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr Duration kCountdownTick = std::chrono::milliseconds(500);
constexpr Duration kKeyboardPause = std::chrono::milliseconds(20);

bool read_enter() {
  pollfd keyboard{.fd = STDIN_FILENO, .events = POLLIN};
  // Reading in the background, as after Ctrl-Z and `bg`, would suspend the process.
  if (!has_keyboard() || poll(&keyboard, 1, 0) <= 0) return false;
  std::array<char, 256> keys{};
  const ssize_t count = std::max<ssize_t>(read(STDIN_FILENO, keys.data(), keys.size()), 0);
  return std::any_of(keys.begin(), keys.begin() + count,
                     [](char key) { return key == '\n' || key == '\r'; });
}

class TerminalCountdown final : public Countdown {
 public:
  TerminalCountdown() : lock_(status_line_mutex()) {
    // An Enter from before the question is no answer to it.
    if (has_keyboard()) tcflush(STDIN_FILENO, TCIFLUSH);
  }
  TerminalCountdown(const TerminalCountdown&) = delete;
  TerminalCountdown& operator=(const TerminalCountdown&) = delete;
  ~TerminalCountdown() override { show_status(""); }

  bool tick(std::int64_t files, Duration left, const StopFlag& stop) override {
    if (!was_entered_) {
      show_status(fmt::format(
          "Waiting {} in case {} still growing. Enter loads {} now.", spell_time_left(left),
          counted(files, "file") + (files == 1 ? " is" : " are"), files == 1 ? "it" : "them"));
    }
    for (const Stopwatch ticking; ticking.elapsed() < std::min(left, kCountdownTick);) {
      stop.sleep_for(kKeyboardPause);
      if (was_entered_ || !read_enter()) continue;
      was_entered_ = true;
      break;
    }
    return was_entered_;
  }

 private:
  std::lock_guard<std::mutex> lock_;
  bool was_entered_ = false;
};

}  // namespace

bool has_keyboard() {
  // A terminal that does not control this process has no foreground, and can always be read.
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return isatty(STDIN_FILENO) != 0 && (foreground <= 0 || foreground == getpgrp());
}

std::unique_ptr<Countdown> start_terminal_countdown() {
  return std::make_unique<TerminalCountdown>();
}

}  // namespace millrace
