#include "orchestrator/runner/task_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <utility>

#include "orchestrator/runner/rejects_news.h"
#include "orchestrator/runner/task_flow.h"
#include "orchestrator/runner/task_links.h"
#include "orchestrator/runner/task_run.h"
#include "orchestrator/workflow/conditions.h"

namespace millrace {
namespace {

using End = TaskLinks::End;

void log_growth(Log& log, const std::string& task, const std::vector<Outcome>& outcomes) {
  for (const Outcome& outcome : outcomes) {
    for (const LayoutChange& change : outcome.growth.changes) {
      log.detail(fmt::format("{}: {}: {}: {}", task, outcome.delivery->tag(), change.path,
                             change.description));
    }
  }
}

// Files that follow each other and were read alike share a line, since most feeds have one dialect.
void log_decisions(Log& log, const std::string& task, const std::vector<Outcome>& outcomes) {
  for (auto first = outcomes.begin(); first != outcomes.end();) {
    const auto end = std::find_if(first, outcomes.end(), [&](const Outcome& outcome) {
      return outcome.decisions != first->decisions;
    });
    for (const std::string& decision : first->decisions) {
      const std::string others = end - first > 1 ? " to " + (end - 1)->delivery->tag() : "";
      log.detail(
          fmt::format("{}: {}{}: read as: {}", task, first->delivery->tag(), others, decision));
    }
    first = end;
  }
}

// Files outside staging stay where they are, so the session's word on them is final.
void record_other_files(RunContext& context, const std::vector<Outcome>& outcomes) {
  std::vector<FileRecord> records;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.is_file || outcome.fate == Fate::untouched) continue;
    context.summary.count(outcome, "");
    records.push_back(file_record(outcome, outcome.delivery->path(), false));
    if (outcome.fate == Fate::loaded || outcome.fate == Fate::duplicate)
      context.summary.read_in_place.emplace_back(outcome.delivery->path(), outcome.fate);
    if (outcome.fate != Fate::bad) continue;
    context.log.warn(fmt::format("{} was not loaded: {}. {}", outcome.delivery->path(),
                                 outcome.fault.summary(), outcome.fault.remedy));
  }
  if (!records.empty()) context.recorder.record_files(new_token(), records);
}

// Tasks run on other threads; all bookkeeping stays on this one.
class Graph {
 public:
  Graph(RunContext& context, const std::vector<TaskEntry>& tasks, PassState* pass)
      : context_(context),
        tasks_(tasks),
        pass_(pass),
        links_(tasks, context.failures),
        begun_(tasks.size()) {}

  void run() {
    try {
      for (start_what_can(); !running_.empty(); start_what_can()) finish_next();
    } catch (const Error&) {
      context_.stop().request();  // the history failed; do not wait for a long task to end
      throw;
    }
    if (!error_.empty()) throw Error(error_);
    if (stopped_ || context_.ended_by_task || std::ranges::count(begun_, false) > 0)
      throw Stopped();
  }

 private:
  struct Running {
    std::int64_t record_id;
    std::future<TaskResult> result;
  };

  void start_what_can() {
    for (bool again = true; std::exchange(again, false);) {
      for (std::size_t task = 0; task < tasks_.size() && !context_.stop().requested(); ++task) {
        if (begun_[task]) continue;
        begun_[task] = consider(task);
        again |= begun_[task];
      }
    }
  }

  // Returns false if the task has to wait.
  bool consider(std::size_t task) {
    const TaskEntry& entry = tasks_[task];
    if (!context_.chosen.contains(entry.name)) {
      links_.end(task, End::passed);
      return true;
    }
    const TaskLinks::Verdict verdict = links_.verdict(task);
    if (verdict == TaskLinks::Verdict::wait) return false;

    const std::optional<Pass> view = pass_ != nullptr ? std::optional(pass_->view()) : std::nullopt;
    TaskRecord record{.pass = view ? view->number : 0,
                      .pass_key = pass_ != nullptr ? pass_->key() : "",
                      .name = entry.name,
                      .type = entry.type,
                      .started_at = utc_timestamp(now())};
    if (verdict == TaskLinks::Verdict::start && inherit(task, record)) return true;
    try {
      if (verdict == TaskLinks::Verdict::start && is_wanted(entry, view)) {
        start(task, view, record);
        return true;
      }
      if (links_.has_unfinished_need(task)) return false;
      record.status = Status::skipped;
    } catch (const ConditionFailed& failure) {
      record.status = Status::failed;
      record.error = context_.log.secrets().hide(failure.what());
      record.error_code = 1;
    }
    record.ended_at = record.started_at;
    conclude(task, context_.recorder.begin_task(record), {record});
    return true;
  }

  struct ConditionFailed : Error {
    using Error::Error;
  };

  bool is_wanted(const TaskEntry& entry, const std::optional<Pass>& view) {
    const auto& when = entry.task->rules.when;
    // Once every file of the pass has been refused, only a task with a condition has work left.
    if (!when) return !view || !view->files.empty();
    if (entry.name == context_.options.choice.task) return true;
    try {
      std::vector<RunSummary> none;
      TaskFlow flow(context_, entry, view ? &*view : nullptr, context_.stop(), none);
      Scope outer = flow.scope().without_own_variables();
      return evaluate_condition(when->text, outer);
    } catch (const Error& error) {
      throw ConditionFailed(fmt::format("when: {}", error.what()));
    }
  }

  // A session in the loop runs again all the same: the ledger tells it what became of each file.
  bool inherit(std::size_t task, const TaskRecord& record) {
    const auto done = context_.recovered.tasks.find({record.pass_key, record.name});
    if (done == context_.recovered.tasks.end() ||
        (pass_ != nullptr && tasks_[task].task->is_session()))
      return false;
    TaskRecord inherited = done->second;
    inherited.pass = record.pass;
    context_.log.detail(
        fmt::format("task {} succeeded in the run that is being recovered", record.name));
    conclude(task, context_.recorder.begin_task(inherited), {inherited});
    return true;
  }

  void start(std::size_t task, const std::optional<Pass>& view, const TaskRecord& record) {
    const std::int64_t id = context_.recorder.begin_task(record);
    context_.values.task_started(record.name);
    context_.log.detail(fmt::format("task {} started", record.name));
    running_[task] = {id, std::async(std::launch::async, [this, task, view, record] {
                        const auto announce = [&] {
                          const std::lock_guard lock(mutex_);
                          ended_.push_back(task);
                          some_ended_.notify_one();
                        };
                        try {
                          TaskResult result = run_task(context_, tasks_[task], view, record);
                          announce();
                          return result;
                        } catch (...) {
                          announce();
                          throw;
                        }
                      })};
  }

  void finish_next() {
    std::unique_lock lock(mutex_);
    some_ended_.wait(lock, [&] { return !ended_.empty(); });
    const std::size_t task = ended_.front();
    ended_.pop_front();
    lock.unlock();
    Running done = std::move(running_.extract(task).mapped());
    conclude(task, done.record_id, done.result.get());
  }

  void conclude(std::size_t task, std::int64_t record_id, TaskResult result) {
    const TaskEntry& entry = tasks_[task];
    const TaskRecord& record = result.record;
    context_.log.detail(fmt::format("task {} {}{}{}", entry.name, word_for(record.status),
                                    record.rows.total() > 0 ? " " + record.rows.to_json() : "",
                                    record.error.empty() ? "" : ": " + record.error));
    log_decisions(context_.log, entry.name, result.report.pass_files);
    log_decisions(context_.log, entry.name, result.report.other_files);
    log_growth(context_.log, entry.name, result.report.pass_files);
    log_growth(context_.log, entry.name, result.report.other_files);
    const std::size_t refused_before = context_.summary.quarantined.size();
    const std::size_t read_before = context_.summary.read_in_place.size();
    count_rows(record, result.report);
    context_.recorder.record_rejects(entry.name, result.report.rejects_table,
                                     rejects_news(result.report));
    if (result.report.database)
      context_.recorder.record_tables(result.report.database->name, result.report.tables);
    for (const RunSummary& child : result.children) context_.summary.add(child);
    record_other_files(context_, result.report.other_files);
    if (pass_ != nullptr) {
      // A workflow that carried on past a failure may not have loaded what it was given.
      const bool flawed =
          std::ranges::any_of(std::span(result.children).last(result.children.empty() ? 0 : 1),
                              &RunSummary::some_task_failed);
      pass_->absorb(entry, flawed ? Status::failed : record.status, std::move(result.report));
      take_over_refusals(entry, refused_before);
      take_over_loads(read_before);
    }
    context_.values.task_ended(record, entry.needs.empty() ? "" : tasks_[entry.needs[0]].name);
    context_.recorder.end_task(record_id, record, context_.values.variables(),
                               context_.summary.run);
    links_.end(task, judge(entry, record));
  }

  void count_rows(const TaskRecord& record, const TaskReport& report) {
    context_.summary.add(record, report);
    if (std::ranges::none_of(report.pass_files, &Outcome::resumed) &&
        std::ranges::none_of(report.other_files, &Outcome::resumed))
      return;
    const std::string token = pass_ != nullptr ? pass_->token() : "";
    if (const auto earlier = context_.recorder.earlier_attempt(record.name, token))
      context_.summary.leave_out_counted(report, *earlier);
  }

  // A task that was given the pass's list has counted its files, but the pass counts them itself
  // when they leave staging.
  void take_over_loads(std::size_t first) {
    RunSummary& summary = context_.summary;
    if (summary.read_in_place.size() == first) return;
    std::set<std::string> own;
    for (const PassState::File& file : pass_->files()) own.insert(file.outcome.delivery->path());
    auto& read = summary.read_in_place;
    const auto taken = std::partition(read.begin() + static_cast<std::ptrdiff_t>(first), read.end(),
                                      [&](const auto& file) { return !own.contains(file.first); });
    for (const auto& [path, fate] : std::span(taken, read.end())) {
      --(fate == Fate::loaded ? summary.run.files.loaded : summary.run.files.duplicates);
      if (fate == Fate::loaded) summary.loaded_by_path.insert(path);
    }
    read.erase(taken, read.end());
  }

  // Those of the pass's own files are counted when they are quarantined.
  void take_over_refusals(const TaskEntry& entry, std::size_t first) {
    std::vector<FileRemark>& refused = context_.summary.quarantined;
    const auto taken = std::remove_if(
        refused.begin() + static_cast<std::ptrdiff_t>(first), refused.end(),
        [&](const FileRemark& file) { return pass_->refuse(entry.name, file.path, file.fault); });
    context_.summary.run.files.quarantined -= refused.end() - taken;
    refused.erase(taken, refused.end());
  }

  End judge(const TaskEntry& entry, const TaskRecord& record) {
    if (record.status == Status::succeeded) return End::passed;
    if (record.status == Status::skipped) return End::skipped;
    if (record.status != Status::failed) {
      stopped_ = true;
      return End::failed;
    }
    if (entry.task->rules.on_failure == OnFailure::carry_on) {
      context_.log.warn(
          fmt::format("task {} failed, and the run goes on: {}", entry.name, record.error));
      return End::passed;
    }
    const std::string error = fmt::format("task {}: {}", entry.name, record.error);
    if (!context_.failures.empty()) context_.log.error(error);  // the run reports only the first
    if (error_.empty()) error_ = error;
    context_.failures.insert(lower(entry.name));
    return End::failed;
  }

  RunContext& context_;
  const std::vector<TaskEntry>& tasks_;
  PassState* pass_;
  TaskLinks links_;
  std::vector<bool> begun_;
  std::string error_;
  bool stopped_ = false;

  std::mutex mutex_;
  std::condition_variable some_ended_;
  std::deque<std::size_t> ended_;
  std::map<std::size_t, Running> running_;  // last, so that its threads end before the rest goes
};

}  // namespace

void run_task_graph(RunContext& context, const std::vector<TaskEntry>& tasks, PassState* pass) {
  Graph(context, tasks, pass).run();
}

}  // namespace millrace
