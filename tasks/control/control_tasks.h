// The tasks that steer a run and move no data.
#pragma once

#include <memory>

#include "tasks/core/task.h"

namespace millrace {

std::unique_ptr<Task> make_assign_task();
std::unique_ptr<Task> make_decision_task();
std::unique_ptr<Task> make_control_task();
std::unique_ptr<Task> make_timer_task();
std::unique_ptr<Task> make_wait_for_file_task();
std::unique_ptr<Task> make_workflow_task();

}  // namespace millrace
