#include "orchestrator/runner/task_run.h"

#include <fmt/core.h>

#include "orchestrator/runner/spared_names.h"
#include "orchestrator/runner/task_flow.h"

namespace millrace {
namespace {

constexpr Duration kLongestRetryDelay = std::chrono::hours(1);

// Lets pmcmd stop the task for as long as it runs.
class Enrolment {
 public:
  Enrolment(const RunBoard::Claim& claim, const std::string& task, StopFlag& stop)
      : claim_(claim), task_(task) {
    claim_.board().update(
        [&](const RunBoard::Runs& /*runs*/) { claim_.run()->tasks[task_] = &stop; });
  }
  Enrolment(const Enrolment&) = delete;
  Enrolment& operator=(const Enrolment&) = delete;
  ~Enrolment() {
    claim_.board().update(
        [&](const RunBoard::Runs& /*runs*/) { claim_.run()->tasks.erase(task_); });
  }

 private:
  const RunBoard::Claim& claim_;
  const std::string& task_;
};

// Returns the error, if the task failed. Throws Stopped.
std::optional<std::string> run_once(RunContext& context, const TaskEntry& entry, TaskFlow& flow,
                                    const StopFlag& stop, TaskReport& report) {
  const std::optional<Duration>& timeout = entry.task->rules.timeout;
  try {
    flow.start();
    if (entry.task->pass_use() == PassUse::handles && context.options.stand_ins == nullptr)
      context.wal_checkpoints.take(context.workflow, context.log, stop);
    const TaskContext task_context = flow.task_context(context.sinks, context.progress);
    const std::shared_ptr<const Task> task = entry.instantiate(flow.scope());
    if (task_context.stand_ins == nullptr || task->can_rehearse()) {
      task->run(task_context, report);
    } else if (task_context.stand_ins->skip(entry.name).exit_code != 0) {
      throw Error("the test lets it fail");
    }
    if (!report.must_start_again) flow.succeed();
    return std::nullopt;
  } catch (const Stopped&) {
    if (stop.asked() || !timeout) throw;
    return fmt::format("it took longer than its timeout of {}", format_duration(*timeout));
  } catch (const std::bad_alloc&) {
    return kOutOfMemory;
  } catch (const std::exception& error) {
    return error.what();
  }
}

// Returns and throws as run_once(). `retry` counts the attempts from 1.
std::optional<std::string> attempt(RunContext& context, const TaskEntry& entry, const Pass* pass,
                                   const StopFlag& task_stop, std::int64_t retry,
                                   TaskResult& result) {
  const StopFlag stop(&task_stop, entry.task->rules.timeout);
  TaskFlow flow(context, entry, pass, stop, result.children);
  result.report = {};
  std::optional<std::string> error = run_once(context, entry, flow, stop, result.report);
  if (!error && result.report.must_start_again)
    return attempt(context, entry, pass, task_stop, retry, result);
  try {
    if (error && retry > entry.task->rules.retries.value) flow.fail();
  } catch (const Error& further) {
    *error += fmt::format("; and {}", further.what());
  }
  return error;
}

}  // namespace

TaskResult run_task(RunContext& context, const TaskEntry& entry, const std::optional<Pass>& pass,
                    TaskRecord record) {
  const TaskRules& rules = entry.task->rules;
  StopFlag stop(&context.stop());
  const Enrolment enrolment(context.claim, entry.name, stop);
  TaskResult result;
  try {
    Duration delay = rules.retry_delay;
    for (std::int64_t retry = 1;; ++retry) {
      const auto error = attempt(context, entry, pass ? &*pass : nullptr, stop, retry, result);
      spare_names(context.log, result.report);
      record.status = error ? Status::failed : Status::succeeded;
      record.error = context.log.secrets().hide(error.value_or(""));
      if (!error || retry > rules.retries.value) break;
      context.log.warn(fmt::format("{}: {}; retry {} of {} in {}", entry.name, *error, retry,
                                   rules.retries.value, format_duration(delay)));
      if (context.options.stand_ins == nullptr) stop.sleep_for(delay);
      stop.check();
      delay = std::max(rules.retry_delay, std::min(delay * 2, kLongestRetryDelay));
    }
  } catch (const Stopped&) {
    record.status = stop.aborted() ? Status::aborted : Status::stopped;
  }

  const TaskReport& report = result.report;
  record.ended_at = utc_timestamp(now());
  record.rows = rows_of(report);
  record.steps = report.steps;
  record.files = tally_of(report);
  for (const RunSummary& child : result.children) {
    record.files.add(child.run.files);
    for (const auto& [name, database] : child.databases) {
      record.rows.add(database.rows);
      context.wal_checkpoints.add(name);
    }
  }
  if (report.database) context.wal_checkpoints.add(report.database->name);
  record.condition = report.condition;
  if (record.status != Status::succeeded) record.error_code = std::max(report.error_code, 1);
  result.record = std::move(record);
  return result;
}

}  // namespace millrace
