#include "orchestrator/workflow/task_entry.h"
#include "tasks/command/command_task.h"
#include "tasks/control/control_tasks.h"
#include "tasks/mail/email_task.h"
#include "tasks/session/session.h"
#include "tasks/session/sql_task.h"

namespace millrace {

template <>
const std::vector<Alternative<Task>>& alternatives<Task>() {
  static const std::vector<Alternative<Task>> kTasks{
      {"session", "Moves rows through steps into one database.", make_session},
      {"command", "Runs a program or a shell script.", make_command_task},
      {"sql", "Runs SQL statements.", make_sql_task},
      {"workflow", "Runs another workflow, and waits for its end.", make_workflow_task},
      {"assign", "Sets variables.", make_assign_task},
      {"decision", "Evaluates a condition once, for later tasks to branch on.", make_decision_task},
      {"wait_for_file", "Waits until a file exists.", make_wait_for_file_task},
      {"timer", "Waits for a time.", make_timer_task},
      {"control", "Ends the run on purpose.", make_control_task},
      {"email", "Sends a mail by SMTP.", make_email_task},
  };
  return kTasks;
}

}  // namespace millrace
