#pragma once

#include <string>

#include "tasks/system/clock.h"

namespace millrace {

// File times come from a clock that ticks slowly, so a file that was written within the present
// tick could be written again and look unchanged. This waits until any write in the local `folder`
// is sure to get a later time than `changed`, which takes at most 10 ms.
void await_file_clock(const std::string& folder, Time changed);

}  // namespace millrace
