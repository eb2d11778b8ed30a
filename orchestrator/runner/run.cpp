#include "orchestrator/runner/run.h"

#include <fmt/core.h>

#include <random>

#include "orchestrator/runner/run_context.h"
#include "orchestrator/runner/staging_loop.h"
#include "orchestrator/runner/task_list.h"

namespace millrace {
namespace {

// Runs `action`, and keeps the first failure as the run's.
template <typename Action>
void attempt(RunRecord& run, Log& log, const Action& action) {
  std::string error;
  try {
    return action();
  } catch (const Stopped&) {
    if (run.status != Status::failed) run.status = Status::stopped;
    return;
  } catch (const std::bad_alloc&) {
    error = "out of memory; allow the process more, or lower `threads`";
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  log.detail("failed: " + error);
  if (run.status != Status::failed) run.error = log.secrets().hide(error);
  run.status = Status::failed;
}

void run_tasks(RunContext& context) {
  const Workflow& workflow = context.workflow;
  std::optional<StagingLoop> loop;
  if (workflow.staging) loop.emplace(context);
  run_task_list(context, workflow.setup, nullptr);
  if (loop) {
    loop->drain();
  } else {
    run_task_list(context, workflow.tasks, nullptr);
  }
  run_task_list(context, workflow.finish, nullptr);
}

}  // namespace

std::string new_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

RunSummary run_workflow(const Workflow& workflow, const RunOptions& options) {
  const Stopwatch stopwatch;
  RunSummary summary{.run = {.workflow = workflow.name,
                             .folder = workflow.folder,
                             .staging = workflow.staging ? workflow.staging->path.path : "",
                             .started_at = utc_timestamp(now())},
                     .dry_run = options.dry_run,
                     .moves_files = workflow.staging && !workflow.staging->keep};
  RunRecord& run = summary.run;
  Log log(options.console, workflow.secrets);
  std::optional<RunRecorder> recorder;
  attempt(run, log, [&] {
    recorder.emplace(options.dry_run ? nullptr : &options.home, run, workflow.secrets);
    if (!options.dry_run) {
      run.id = recorder->id();
      run.log_path = options.home.run_file(run.id, "log");
      log.add_file(run.log_path);
    }
    log.detail(fmt::format("run {} of {} started", run.id, workflow.name));
    TargetPool targets(options.stop,
                       options.dry_run ? TargetPool::Mode::rehearsal : TargetPool::Mode::real);
    RunContext context{workflow, options, log, *recorder, targets, summary, new_token()};
    run_tasks(context);
    run.status = Status::succeeded;
  });
  run.ended_at = utc_timestamp(now());
  if (recorder) attempt(run, log, [&] { recorder->end_run(run); });
  log.detail(fmt::format("run {}: {} loaded, {}, {} quarantined", word_for(run.status),
                         counted(run.files.loaded, "file"), counted(run.rows, "row"),
                         run.files.quarantined));
  summary.seconds = stopwatch.seconds();
  return summary;
}

}  // namespace millrace
