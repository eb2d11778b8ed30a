#include "orchestrator/cli/foreground.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "orchestrator/cli/progress_line.h"
#include "orchestrator/cli/summary_text.h"
#include "orchestrator/cli/terminal_countdown.h"
#include "orchestrator/daemon/daemon.h"
#include "orchestrator/runner/dry_run.h"
#include "orchestrator/runner/summary_json.h"
#include "orchestrator/state/record_json.h"

namespace millrace {
namespace {

void print_summary(const RunSummary& summary, const Invocation& invocation) {
  if (!summary.run.error.empty())
    invocation.err << "error: " << printable(summary.run.error) << '\n';
  if (invocation.json) {
    invocation.out << json_line(summary_json(summary));
  } else if (!invocation.quiet) {
    invocation.out << summary_text(summary);
  }
  invocation.out.flush();
}

// A watcher comes back for such files by itself, so this is only for a run that ends.
std::string advice_on_young_files(const RunSummary& summary) {
  const bool is_one = summary.too_young.size() == 1;
  Duration left = std::chrono::seconds(1);
  for (const auto& [name, until] : summary.too_young) left = std::max(left, until - now());
  return fmt::format(
      "\n{} not loaded, only because {} new and could still be growing.\n"
      "Run again in {}, or add --settle 0s if you know that {} complete.\n",
      counted(std::ssize(summary.too_young), "file") + (is_one ? " was" : " were"),
      is_one ? "it is" : "they are", spell_time_left(left), is_one ? "it is" : "they are");
}

}  // namespace

Log::Console console_for(const Invocation& invocation) {
  if (!invocation.logs_to_stderr) return Log::Console::none;
  return invocation.quiet ? Log::Console::warnings : Log::Console::everything;
}

int run_in_foreground(const Workflow& workflow, const Invocation& invocation,
                      const RunWishes& wishes) {
  const Home home(invocation.disk, invocation.home);
  Progress progress;
  std::optional<ProgressLine> line;
  if (invocation.on_terminal && !invocation.quiet) line.emplace(progress);
  RunBoard board;
  const RunEnvironment environment{home, console_for(invocation)};
  RunOptions options{.environment = environment,
                     .trigger = wishes.trigger,
                     .dry_run = wishes.dry_run != DryRun::none,
                     .full_load = wishes.full_load,
                     .progress = &progress,
                     .files = wishes.files};
  if (invocation.on_terminal && has_keyboard()) options.start_countdown = start_terminal_countdown;
  const auto claim =
      board.claim(RunBoard::key_of(workflow.folder(), workflow.name()), invocation.stop);
  const RunSummary summary = wishes.dry_run == DryRun::with_rows
                                 ? dry_run_workflow(workflow, options, *claim)
                                 : run_workflow(workflow, options, *claim);
  line.reset();
  print_summary(summary, invocation);
  if (!summary.too_young.empty() && !invocation.json && !invocation.quiet)
    invocation.out << advice_on_young_files(summary);
  return summary.exit_code();
}

int watch_in_foreground(const std::function<Workflow()>& read, const Invocation& invocation) {
  const Home home(invocation.disk, invocation.home);
  auto workflow = std::make_shared<const Workflow>(read());
  if (!workflow->staging) {
    throw UsageError(
        "error: --watch needs a workflow with `staging`; for a schedule, use `millrace daemon`");
  }
  watch_workflow({.checked = std::move(workflow), .read = read, .watches = true},
                 {home, console_for(invocation)}, invocation.stop,
                 [&](const RunSummary& summary) { print_summary(summary, invocation); });
  return 0;
}

}  // namespace millrace
