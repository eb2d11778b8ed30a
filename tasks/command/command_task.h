#pragma once

#include <memory>

#include "tasks/core/task.h"

namespace millrace {

std::unique_ptr<Task> make_command_task();

}  // namespace millrace
