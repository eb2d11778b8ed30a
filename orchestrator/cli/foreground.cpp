#include "orchestrator/cli/foreground.h"

#include <ostream>

#include "orchestrator/cli/progress_line.h"
#include "orchestrator/cli/summary_output.h"
#include "orchestrator/runner/run.h"

namespace millrace {

int run_in_foreground(const Workflow& workflow, const Invocation& invocation, bool dry_run) {
  const Home home(invocation.disk, invocation.home);
  Progress progress;
  std::optional<ProgressLine> line;
  if (invocation.on_terminal && !invocation.quiet) line.emplace(progress);
  Log::Console console = invocation.quiet ? Log::Console::warnings : Log::Console::everything;
  if (!invocation.logs_to_stderr) console = Log::Console::none;
  const RunSummary summary =
      run_workflow(workflow, {home, invocation.stop, progress, console, dry_run});
  line.reset();

  if (!summary.run.error.empty())
    invocation.err << "error: " << printable(summary.run.error) << '\n';
  if (invocation.json) {
    invocation.out << summary_json(summary, workflow.secrets);
  } else if (!invocation.quiet) {
    invocation.out << summary_text(summary, workflow.secrets);
  }
  return summary.exit_code();
}

}  // namespace millrace
