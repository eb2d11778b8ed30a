// replay and unload: the commands about files that have left staging.
#include "orchestrator/cli/foreground.h"
#include "orchestrator/cli/load_workflow.h"
#include "orchestrator/cli/start_values.h"

namespace millrace {

int replay_command(const RunArguments& arguments, LoadArguments load, const FileChoice& choice,
                   const Invocation& invocation) {
  load.staging = arguments.files[0];
  if (load.into.empty() &&
      invocation.disk.stat(load.staging).value_or(FileInfo()).type == FileType::folder)
    throw UsageError(
        "error: with a staging folder, give --into and the other options of its `millrace load`");
  const Workflow workflow = load.into.empty()
                                ? WorkflowFile(load.staging).read(start_values(arguments))
                                : load_workflow(load, invocation.disk);
  choice.check(workflow);
  return run_in_foreground(
      workflow, invocation,
      {.trigger = choice.unloads ? Trigger::unload : Trigger::replay, .files = choice});
}

}  // namespace millrace
