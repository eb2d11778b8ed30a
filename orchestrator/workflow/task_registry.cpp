#include "orchestrator/workflow/workflow.h"
#include "tasks/session/session.h"

namespace millrace {

template <>
const std::vector<Alternative<Task>>& alternatives<Task>() {
  static const std::vector<Alternative<Task>> kTasks{
      {"session", "Moves rows through steps into one database.", make_session},
  };
  return kTasks;
}

}  // namespace millrace
