#include "orchestrator/runner/task_list.h"

#include <fmt/core.h>

namespace millrace {
namespace {

void log_growth(Log& log, const std::vector<Outcome>& outcomes) {
  for (const Outcome& outcome : outcomes) {
    for (const LayoutChange& change : outcome.growth.changes) {
      log.detail(
          fmt::format("{}: {}: {}", outcome.delivery->tag(), change.path, change.description));
    }
  }
}

// Files outside staging stay where they are, so the session's word on them is final.
void record_other_files(RunContext& context, const std::vector<Outcome>& outcomes) {
  std::vector<FileRecord> records;
  for (const Outcome& outcome : outcomes) {
    context.summary.count(outcome, "");
    records.push_back(file_record(outcome, outcome.delivery->path(), false));
    if (outcome.fate != Fate::bad) continue;
    context.log.warn(fmt::format("{} was not loaded: {}. {}", outcome.delivery->path(),
                                 outcome.fault.summary(), outcome.fault.remedy));
  }
  context.recorder.record_files(new_token(), records);
}

void run_task(RunContext& context, const OneOf<Task>& task, PassState* pass) {
  const std::string& name = task.chosen->name;
  TaskRecord record{.pass = pass != nullptr ? context.summary.run.passes : 0,
                    .name = name,
                    .type = task.type,
                    .started_at = utc_timestamp(now())};
  const std::int64_t id = context.recorder.begin_task(record);
  const std::set<std::string> names = context.workflow.task_names();
  const std::optional<Pass> view = pass != nullptr ? std::optional(pass->view()) : std::nullopt;
  TaskReport report;
  try {
    task.chosen->run({context.disk(), context.targets, context.log, context.options.stop,
                      context.options.progress, context.workflow.name, name, names, context.token,
                      view ? &*view : nullptr},
                     report);
    record.status = Status::succeeded;
  } catch (const Stopped&) {
    record.status = Status::stopped;
  } catch (const Error& error) {
    record.status = Status::failed;
    record.error = error.what();
  }

  record.ended_at = utc_timestamp(now());
  record.rows = rows_of(report);
  context.log.detail(
      fmt::format("task {} {}: {}", name, word_for(record.status), record.rows.to_json()));
  log_growth(context.log, report.pass_files);
  log_growth(context.log, report.other_files);
  context.summary.add(report);
  record_other_files(context, report.other_files);
  if (pass != nullptr) pass->absorb(name, std::move(report));
  context.recorder.end_task(id, record);

  if (record.status == Status::stopped) throw Stopped();
  if (record.status == Status::failed) throw Error(fmt::format("task {}: {}", name, record.error));
}

}  // namespace

void run_task_list(RunContext& context, const std::vector<OneOf<Task>>& tasks, PassState* pass) {
  for (const OneOf<Task>& task : tasks) {
    context.options.stop.check();
    run_task(context, task, pass);
  }
}

}  // namespace millrace
