#pragma once

#include <memory>

#include "tasks/core/task.h"

namespace millrace {

std::unique_ptr<Task> make_sql_task();

}  // namespace millrace
