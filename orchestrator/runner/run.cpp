#include "orchestrator/runner/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "orchestrator/runner/alerts.h"
#include "orchestrator/runner/given_values.h"
#include "orchestrator/runner/leftover_outputs.h"
#include "orchestrator/runner/prune.h"
#include "orchestrator/runner/rebuild.h"
#include "orchestrator/runner/replay.h"
#include "orchestrator/runner/run_context.h"
#include "orchestrator/runner/staging_loop.h"
#include "orchestrator/runner/task_graph.h"
#include "orchestrator/runner/unload.h"
#include "orchestrator/workflow/profiles.h"
#include "tasks/stores/store.h"
#include "tasks/system/hash.h"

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
    error = kOutOfMemory;
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  log.detail("failed: " + error);
  if (run.status != Status::failed) run.error = log.secrets().hide(error);
  run.status = Status::failed;
}

std::set<std::string> chosen_tasks(const Workflow& workflow, const TaskChoice& choice) {
  std::set<std::string> chosen;
  for (const auto* list : {&workflow.setup, &workflow.tasks, &workflow.finish}) {
    const bool whole_list = !choice.task || (choice.and_later && !chosen.empty());
    const auto is_chosen = [&](std::size_t need) { return chosen.contains((*list)[need].name); };
    for (bool grew = true; std::exchange(grew, false);) {
      for (const TaskEntry& entry : *list) {
        const bool follows = choice.and_later && std::ranges::any_of(entry.needs, is_chosen);
        if (whole_list || follows || entry.name == choice.task)
          grew |= chosen.insert(entry.name).second;
      }
    }
  }
  for (const auto* list : {&workflow.on_quarantine, &workflow.on_failure, &workflow.on_late}) {
    for (const TaskEntry& entry : *list) chosen.insert(entry.name);
  }
  return chosen;
}

// Takes the place of the staging loop in a run that has a FileChoice.
void run_mend(RunContext& context) {
  const Workflow& workflow = context.workflow;
  const FileChoice& choice = *context.options.files;
  if (choice.tasks != "all") {
    context.chosen.clear();
    for (const TaskEntry& entry : workflow.tasks) {
      if (entry.loads_pass()) context.chosen.insert(entry.name);
    }
  }
  const bool rebuilds = choice.action == FileChoice::Action::rebuild;
  const StagingSettings& folders = *workflow.staging;
  // The archive and the workflow file are all that a rebuild needs.
  const bool is_dry = context.options.dry_run;
  if (rebuilds && !is_dry && !folders.is_remote() && context.disk().stat(folders.archive.path))
    context.disk().make_folders(folders.path.path);
  OwnedFeed owned(context, is_dry);
  context.summary.has_loop = choice.action != FileChoice::Action::unload;
  owned.is_trial = owned.feed.has_untried_database();
  ChosenDeliveries chosen;
  if (!rebuilds) {
    owned.watch.check(owned.is_trial);
    chosen = choose_deliveries(owned.feed, choice);
    if (chosen.deliveries.empty())
      context.log.warn("no file was chosen; `millrace files` lists what there is");
  }
  run_task_graph(context, workflow.setup, nullptr);
  if (rebuilds) {
    rebuild_databases(owned);
  } else if (!chosen.deliveries.empty()) {
    choice.action == FileChoice::Action::unload ? unload_deliveries(owned, chosen)
                                                : replay_deliveries(owned, chosen);
  }
  context.values.end_loop();
  run_task_graph(context, workflow.finish, nullptr);
  context.summary.run.status = Status::succeeded;
}

void run_prune(RunContext& context) {
  OwnedFeed owned(context, context.options.dry_run);
  if (owned.feed.has_untried_database())
    throw Error(
        "no run has loaded into this database, which may be only a trial; prune with the one that "
        "the files went into");
  owned.watch.check();
  prune_archive(owned, context.options.files->age_to_prune(context.workflow));
  context.summary.run.status = Status::succeeded;
}

// The board knows only this process's runs. Runs with -p may well be meant to go side by side.
std::unique_ptr<File> exclude_other_processes(const Workflow& workflow, const Home& home, Log& log,
                                              const StopFlag& stop) {
  if (workflow.path.empty() || !workflow.definitions.overrides.empty()) return nullptr;
  home.disk().make_folder(home.path() + "/locks");
  auto lock = home.disk().open(
      home.path() + "/locks/" + content_hash(workflow.path + workflow.parameter_path), Open::lock);
  if (lock->try_lock()) return lock;
  log.info(fmt::format("another process is running {}; waiting for it", workflow.name()));
  for (const Stopwatch waiting; !lock->try_lock(); stop.sleep_for(std::chrono::milliseconds(20))) {
    if (waiting.elapsed() < std::chrono::seconds(30)) continue;
    throw Error(fmt::format("another process is still running {}; let it finish", workflow.name()));
  }
  return lock;
}

void run_lists(RunContext& context) {
  const Workflow& workflow = context.workflow;
  RunRecord& run = context.summary.run;
  std::optional<StagingLoop> loop;
  attempt(run, context.log, [&] {
    const auto is_chosen = [&](const TaskEntry& entry) {
      return context.chosen.contains(entry.name);
    };
    const bool loops = workflow.staging && std::ranges::any_of(workflow.tasks, is_chosen);
    // Owned before `setup`, which must not run beside another run's loop; unless it makes the
    // folder.
    if (loops && (workflow.setup.empty() ||
                  open_staging(workflow, context.options.environment.home, true)->exists()))
      loop.emplace(context);
    run_task_graph(context, workflow.setup, nullptr);
    if (!workflow.staging) run_task_graph(context, workflow.tasks, nullptr);
    if (loops) (loop ? *loop : loop.emplace(context)).drain();
    publish_leftover_outputs(context);
  });
  context.values.end_loop();
  if (run.status == Status::stopped) return;

  // After a failure, `finish` still has the tasks that ask about it.
  if (run.status == Status::failed && context.failures.empty()) context.failures.insert("");
  run_task_graph(context, workflow.finish, nullptr);
  if (run.status == Status::failed) return;
  context.values.save_persistent();
  run.status = Status::succeeded;
}

void run_and_alert(RunContext& context) {
  RunRecord& run = context.summary.run;
  attempt(run, context.log, [&] {
    if (context.options.trigger == Trigger::deadline) throw Error(context.options.lateness);
    if (context.options.trigger == Trigger::prune) return run_prune(context);
    context.options.files ? run_mend(context) : run_lists(context);
  });
  if (run.status == Status::stopped || context.stop().requested()) return;
  if (context.options.trigger != Trigger::deadline)
    attempt(run, context.log, [&] { alert_of_quarantine(context); });
  alert_of_failure(context);
}

SinkPool sinks_for(const RunOptions& options, const StopFlag& stop) {
  if (options.dry_databases != nullptr) return {stop, *options.dry_databases};
  return {stop, options.dry_run ? SinkPool::Mode::rehearsal : SinkPool::Mode::real};
}

void conclude(const Workflow& workflow, const RunOptions& options, const StopFlag& stop,
              RunSummary& summary) {
  RunRecord& run = summary.run;
  const StopFlag* shutdown = options.environment.shutdown;
  if (run.status == Status::stopped && stop.aborted()) run.status = Status::aborted;
  if (run.status == Status::stopped && shutdown != nullptr && shutdown->requested()) {
    run.status = Status::interrupted;
  }
  run.past_tolerance = run.files.quarantined > workflow.tolerate.quarantined.value ||
                       summary.has_files_behind_quarantine();
  run.ended_at = utc_timestamp(now());
}

}  // namespace

std::string new_token() {
  return unique_word();
}

RunSummary run_workflow(const Workflow& workflow, const RunOptions& options,
                        const RunBoard::Claim& claim) {
  const Stopwatch stopwatch;
  const RunEnvironment& environment = options.environment;
  RunSummary summary{.run = {.workflow = workflow.name(),
                             .folder = workflow.folder(),
                             .staging = workflow.staging ? workflow.staging->path.path : "",
                             .started_at = utc_timestamp(now()),
                             .trigger = options.trigger,
                             .user = options.user,
                             .instance = workflow.definitions.instance,
                             .parameter_path = workflow.parameter_path,
                             .parameter_hash = workflow.parameter_hash,
                             .chosen_task = options.choice.task.value_or(""),
                             .and_later = options.choice.and_later,
                             .had_overrides = !workflow.definitions.overrides.empty()},
                     .dry_run = options.dry_run};
  RunRecord& run = summary.run;
  Log log(environment.console, workflow.secrets, environment.shares_console ? workflow.name() : "");
  summary.secrets = log.secrets();
  std::optional<RunRecorder> recorder;
  attempt(run, log, [&] {
    claim.board().update([&](const RunBoard::Runs& /*runs*/) {
      if (claim.run()->parent) run.parent = claim.run()->parent->id;
    });
    run.parameters = given_values(workflow);
    recorder.emplace(options.dry_run ? nullptr : &environment.home, run, log.secrets());
    if (!options.dry_run) {
      run.id = recorder->id();
      run.log_path = environment.home.run_file(run.id, "log");
      log.add_file(run.log_path);
    }
    if (options.dry_databases != nullptr) recorder->copy_saved_variables(environment.home);
    // The monitor tells the zone of the log's times by this line, so it comes before any wait.
    log.detail(fmt::format("run {} of {} started", run.id, workflow.name()));
    claim.admit(recorder->id());
    const std::unique_ptr<File> lock =
        options.dry_run
            ? nullptr
            : exclude_other_processes(workflow, environment.home, log, claim.run()->stop);
    if (!chosen_profile().empty()) log.detail("its profile is " + chosen_profile());
    for (const std::string& warning : workflow.warnings) log.warn(warning);

    Checkpoint recovered;
    if (options.choice.recovers) recovered = recorder->adopt_checkpoint(*options.choice.recovers);
    RunValues values(workflow, *recorder, recovered.variables, options.outermost);
    SinkPool sinks = sinks_for(options, claim.run()->stop);

    RunContext context{workflow,
                       options,
                       claim,
                       log,
                       *recorder,
                       sinks,
                       values,
                       options.progress != nullptr ? *options.progress : claim.run()->progress,
                       summary,
                       new_token(),
                       recorder->since_success_token(),
                       chosen_tasks(workflow, {}),
                       chosen_tasks(workflow, options.choice),
                       std::move(recovered)};
    run_and_alert(context);
  });
  conclude(workflow, options, claim.run()->stop, summary);
  if (recorder) attempt(run, log, [&] { recorder->end_run(run); });
  log.detail(fmt::format("run {}: {} loaded, {}, {} quarantined", word_for(run.status),
                         counted(run.files.loaded, "file"), counted(run.rows, "row"),
                         run.files.quarantined));
  claim.board().update([&](const RunBoard::Runs& /*runs*/) { claim.run()->result = run; });
  summary.seconds = stopwatch.seconds();
  return summary;
}

}  // namespace millrace
