#pragma once

#include <memory>

#include "orchestrator/runner/countdown.h"

namespace millrace {

// True if stdin is a terminal whose keys are meant for this process, and not for the shell that has
// put it in the background.
bool has_keyboard();

// A countdown on the status line, which Enter cuts short.
std::unique_ptr<Countdown> start_terminal_countdown();

}  // namespace millrace
