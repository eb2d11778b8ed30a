#include "tasks/session/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "tasks/core/sql_setting.h"
#include "tasks/session/inputs.h"
#include "tasks/session/loader.h"
#include "tasks/targets/target_pool.h"

namespace millrace {
namespace {

bool reads_pass(const OneOf<Step>& step) {
  return step.chosen && !step.chosen->input.file && !step.chosen->input.list;
}

// The writer cannot keep up with more than three. Small files leave it a core of its own, since
// their time goes to system calls; with large ones it often waits for the disk.
std::size_t usual_threads(const LoadJob& job) {
  constexpr std::uint64_t kSmallFile = std::uint64_t{64} * 1024;
  std::uint64_t bytes = 0;
  for (const auto& delivery : job.deliveries) bytes += delivery->size();
  const unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
  const bool small_files = bytes < kSmallFile * job.deliveries.size();
  return std::clamp(small_files ? cores - 1 : cores, 1U, 3U);
}

class Session final : public Task {
 public:
  Session() = default;
  Session(std::string into, std::shared_ptr<Step> step)
      : into_{std::move(into)}, steps_{{std::move(step)}} {}

  void declare_own(Settings& settings) override {
    settings.required("into", into_, "The SQLite file to load into. It is created if absent.");
    settings.required("steps", steps_, "What to read.");
    settings.optional("pre_sql", pre_sql_,
                      "Runs before the rows are written, in their transaction. Never runs unless a "
                      "file is loaded.");
    settings.optional("post_sql", post_sql_,
                      "Runs after the rows are written, in their transaction.");
    settings.optional("threads", threads_,
                      "Parsing threads. Default: 1 to 3, by the cores and the size of the files.");
    if (!settings.read_cleanly()) return;

    if (steps_.empty()) settings.reject("steps", "a session needs at least one step");
    if (threads_.value > 64) settings.reject("threads", "a session has at most 64 threads");
    std::set<std::string> names;
    bool pass_is_read = false;
    for (const OneOf<Step>& step : steps_) {
      if (!names.insert(step.chosen->name).second) {
        settings.reject(step.at, fmt::format("two steps are named '{}'", step.chosen->name));
      }
      if (reads_pass(step) && std::exchange(pass_is_read, true)) {
        settings.reject(step.at,
                        "only one step of a session can read the pass's files; give that step "
                        "all the tables, or add a session");
      }
    }
  }

  PassUse pass_use() const override {
    return std::ranges::any_of(steps_, reads_pass) ? PassUse::loads : PassUse::none;
  }

  bool is_session() const override { return true; }

  TaskReferences references() const override {
    std::vector<std::string> files = TargetPool::files_of(into_.path);
    for (const OneOf<Step>& step : steps_) {
      std::ranges::copy(step.chosen->own_files(), std::back_inserter(files));
      for (const auto& named : {step.chosen->input.file, step.chosen->input.list}) {
        if (named) files.push_back(named->path);
      }
    }
    return {.files = std::move(files)};
  }

  void run(const TaskContext& context, TaskReport& report) const override {
    report.database = into_.path;
    std::vector<LoadJob> jobs;
    for (const OneOf<Step>& step : steps_) {
      LoadJob job = find_inputs(*step.chosen, context);
      for (const OneOf<Step>& each : steps_) job.step_names.push_back(each.chosen->name);
      job.threads =
          threads_.value > 0 ? static_cast<std::size_t>(threads_.value) : usual_threads(job);
      job.follows_sql = pre_sql_ || post_sql_;
      // The SQL must not run twice on one file because a later task failed.
      if (job.follows_sql && job.origin == LoadJob::Origin::file) job.token = context.effort_token;
      if (!job.deliveries.empty()) jobs.push_back(std::move(job));
    }
    if (jobs.empty()) return;
    const auto target = context.targets.open(into_.path);
    if (pre_sql_ || post_sql_) return load_between_sql(jobs, context, *target, report);
    for (const LoadJob& job : jobs) load(load_deliveries, job, context, *target, report);
  }

 private:
  // One transaction holds the SQL, the rows and the ledger, so the SQL is exactly-once too.
  void load_between_sql(const std::vector<LoadJob>& jobs, const TaskContext& context,
                        Target& target, TaskReport& report) const {
    target.begin(context.stop);
    // On the very first run, the table that pre_sql empties must be there already.
    for (const LoadJob& job : jobs) target.prepare(job.step->plan(target.catalogue())->tables());
    run_sql("pre_sql", pre_sql_, context, target);
    TaskReport uncommitted = report;
    for (const LoadJob& job : jobs) load(write_deliveries, job, context, target, uncommitted);

    std::vector<std::int64_t> known_loads;
    bool wrote = false;
    for (const auto* outcomes : {&uncommitted.pass_files, &uncommitted.other_files}) {
      for (const Outcome& outcome : *outcomes) {
        wrote |= outcome.fate == Fate::loaded && !outcome.resumed;
        if (outcome.file_id != 0) known_loads.push_back(outcome.file_id);
      }
    }
    if (wrote) {
      run_sql("post_sql", post_sql_, context, target);
    } else {
      target.rollback();
      target.begin(context.stop);
      for (const std::int64_t id : known_loads)
        target.ledger().set_status(id, Load::Status::loaded);
    }
    target.commit();
    report = std::move(uncommitted);
  }

  static void run_sql(std::string_view setting, const std::optional<SqlSetting>& sql,
                      const TaskContext& context, Target& target) {
    try {
      if (sql) target.execute(sql->text, context.stop);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", setting, error.what()));
    }
  }

  static void load(decltype(load_deliveries)* loader, const LoadJob& job,
                   const TaskContext& context, Target& target, TaskReport& report) {
    const bool staged = job.origin == LoadJob::Origin::pass;
    if (!staged) context.progress.files_expected += std::ssize(job.deliveries);
    context.progress.files_begun += std::ssize(job.deliveries);
    for (const auto& delivery : job.deliveries) {
      context.progress.bytes_begun += static_cast<std::int64_t>(delivery->size());
    }
    std::vector<Outcome>& outcomes = staged ? report.pass_files : report.other_files;
    const std::size_t first = outcomes.size();
    loader(job, context, target, outcomes, report.tables);
    for (const Outcome& outcome : std::span(outcomes).subspan(first)) {
      report.rows_by_step.add(job.step->name, outcome.rows.total());
      if (!staged) require_dealt_with(outcome, job.origin);
    }
  }

  // Outside staging nothing would try a file again, and later tasks may rely on its rows.
  static void require_dealt_with(const Outcome& outcome, LoadJob::Origin origin) {
    const std::string path = outcome.delivery->path();
    if (outcome.fate == Fate::changed) {
      throw Error(fmt::format("{} changed while it was read; run again once it is complete", path));
    }
    if (outcome.fate == Fate::unreadable) throw Error(outcome.fault.cause);
    if (outcome.fate == Fate::bad && origin == LoadJob::Origin::file) {
      throw Error(fmt::format("{}: {}. {}", path, outcome.fault.summary(), outcome.fault.remedy));
    }
  }

  PathSetting into_;
  std::vector<OneOf<Step>> steps_;
  std::optional<SqlSetting> pre_sql_;
  std::optional<SqlSetting> post_sql_;
  Count threads_;
};

}  // namespace

std::unique_ptr<Task> make_session() {
  return std::make_unique<Session>();
}

std::unique_ptr<Task> make_session(std::string into, std::shared_ptr<Step> step) {
  return std::make_unique<Session>(std::move(into), std::move(step));
}

}  // namespace millrace
