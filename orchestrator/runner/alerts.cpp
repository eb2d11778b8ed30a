#include "orchestrator/runner/alerts.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "orchestrator/runner/task_graph.h"
#include "orchestrator/state/history.h"

namespace millrace {
namespace {

// An alert's text must fit an environment variable.
constexpr std::size_t kMostNamed = 50;

// The workflow's runs before this one, newest first.
std::vector<RunRecord> earlier_runs(const RunContext& context, History& history) {
  return history.runs({.workflow = context.workflow.name(),
                       .folder = context.workflow.folder(),
                       .before = context.recorder.id()});
}

// They run whatever has failed before them.
void run_alert(RunContext& context, const std::vector<TaskEntry>& tasks, NamedValues alert) {
  context.values.set_alert(std::move(alert));
  context.failures.clear();
  run_task_graph(context, tasks, nullptr);
}

}  // namespace

void alert_of_quarantine(RunContext& context) {
  if (context.workflow.on_quarantine.empty() || context.options.dry_run || context.options.files)
    return;
  History history(context.options.environment.home);
  // A run that was cut short has not come to its alerts.
  std::vector<std::int64_t> runs{context.recorder.id()};
  for (const RunRecord& run : earlier_runs(context, history)) {
    if (run.trigger == Trigger::deadline || mends(run.trigger)) continue;
    if (run.status == Status::succeeded || run.status == Status::running) break;
    if (run.status == Status::failed) {
      const auto last = history.task(run, context.workflow.on_quarantine.back().name);
      if (last && (last->status == Status::succeeded || last->status == Status::skipped)) break;
    }
    runs.insert(runs.begin(), run.id);
  }
  std::vector<std::string> names;
  std::vector<std::string> reasons;
  std::int64_t count = 0;
  for (const std::int64_t run : runs) {
    auto files = history.files({.run = run, .fate = "quarantined", .limit = 1'000'000});
    std::ranges::reverse(files);
    for (const FileRecord& file : files) {
      if (std::cmp_greater(++count, kMostNamed)) continue;
      names.push_back(printable(file.name));
      reasons.push_back(printable(fmt::format("{}: {}", file.name, cut(file.error, 500))));
    }
  }
  if (count == 0) return;
  run_alert(context, context.workflow.on_quarantine,
            {{"count", std::to_string(count)},
             {"files", join(names, "\n")},
             {"reason", join(reasons, "\n")}});
}

void alert_of_failure(RunContext& context) {
  const RunRecord& run = context.summary.run;
  const bool is_late = run.trigger == Trigger::deadline && !context.workflow.on_late.empty();
  const std::vector<TaskEntry>& tasks =
      is_late ? context.workflow.on_late : context.workflow.on_failure;
  if (run.status != Status::failed || tasks.empty() || context.options.dry_run ||
      context.options.files)
    return;
  try {
    // A watcher tries again within seconds, and one outage is worth one alert.
    History history(context.options.environment.home);
    for (const RunRecord& earlier : run.trigger == Trigger::watch ? earlier_runs(context, history)
                                                                  : std::vector<RunRecord>()) {
      if (earlier.status != Status::failed || earlier.error != run.error) break;
      const auto last = history.task(earlier, tasks.back().name);
      if (last && last->status == Status::succeeded) return;
    }
    run_alert(context, tasks,
              {{"count", "0"}, {"files", ""}, {"reason", std::string(cut(run.error, 4000))}});
  } catch (const Stopped&) {
    context.log.warn("the alert was stopped");
  } catch (const Error& error) {
    context.log.error(fmt::format("the alert failed: {}", error.what()));
  }
}

}  // namespace millrace
