#include "tasks/session/inputs/session_inputs.h"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "tasks/readers/input/spooled_delivery.h"
#include "tasks/session/inputs/named_files.h"
#include "tasks/session/plan/load_order.h"
#include "tasks/session/plan/scope_rules.h"

namespace millrace {
namespace {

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

bool is_read_for_each_file(const PlannedStep& step) {
  return step.reader != nullptr && !step.driven && step.reader->scope == StateScope::file;
}

// Gives each reader that `own` has those columns. Returns true if one had others, or in another
// order, which a written file would show.
bool take_columns(const OtherColumnsByReader& own, OtherColumnsByReader& columns) {
  bool differs = false;
  for (const auto& [reader, kept] : own) {
    differs |= kept != columns[reader];
    columns[reader] = kept;
  }
  return differs;
}

void check_own_tables(const Plan& plan, const ReadStep& reader, const std::set<std::string>& read) {
  if (reader.scope || plan.takes_turns()) return;
  for (const PlannedTable& table : plan.tables) {
    if (table.stream == plan.rejects || !read.contains(lower(table.spec.name)) ||
        !sees_many_files(plan, plan.producer_of(table.stream)))
      continue;
    throw Error(fmt::format(
        "step {} reads the table {}, which this session writes; give it `scope: file` to see what "
        "each earlier file wrote, or `scope: run` to see the table as the run found it",
        reader.name, table.spec.name));
  }
}

}  // namespace

SessionInputs::SessionInputs(const Plan& plan, const TaskContext& context) : context_(context) {
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    const ReadStep* reader = plan.steps[step].reader;
    const std::shared_ptr<const Routing>& routing = plan.steps[step].routing;
    if (reader == nullptr || reader->is_query() || step != *routing->steps().begin()) continue;
    LoadJob job = find_inputs(reader->input, context);
    job.routing = routing;
    // The SQL must not run twice on one file because a later task failed.
    if (plan.settings->has_sql() && job.origin == LoadJob::Origin::file)
      job.token = context.since_success_token;
    job.is_empty_list = job.deliveries.empty() && plan.settings->runs_afresh(context);
    if (job.is_empty_list) {
      job.deliveries = {
          std::make_shared<SpooledDelivery>(context.disk, Source{"empty list"}, reader->name)};
    }
    if (!job.deliveries.empty()) add(plan, std::move(job));
  }
}

void SessionInputs::add(const Plan& plan, LoadJob job) {
  const std::int64_t threads = plan.settings->threads.value;
  job.threads = threads > 0 ? static_cast<std::size_t>(threads) : usual_threads(job);
  const std::size_t first_reader = job.first_reader();
  const LoadJob& added = jobs_[first_reader] = std::move(job);
  bool keeps_any = false;
  for (const std::size_t reader : added.readers()) {
    if (!plan.steps[reader].reader->keeps_other_columns()) continue;
    others_[reader] = {};
    keeps_any = true;
  }
  if (!keeps_any) return;

  std::vector<char> buffer;
  for (const auto& delivery : added.deliveries) {
    Outcome outcome{.delivery = delivery};
    note_failure(outcome, [&] { find_other_columns(added, *delivery, buffer); });
    // A reader would not get as far as a bad member, since those before it have unknown columns.
    // Any other fault it finds again.
    if (outcome.fate == Fate::bad && !outcome.fault.member.empty())
      unfit_.push_back(std::move(outcome));
  }
}

void SessionInputs::find_other_columns(const LoadJob& job, const Delivery& delivery,
                                       std::vector<char>& buffer) {
  Content content(delivery, buffer, context_.stop);
  const std::shared_ptr<const Route> route = job.route(content, context_);
  for (const std::size_t reader : route->readers) {
    if (!others_.contains(reader)) continue;
    route->narrow(content, reader);
    const KeptColumns own = job.routing->step(reader).other_columns(content);
    others_[reader].add(own);
    others_by_file_[&delivery][reader] = own;
  }
}

bool SessionInputs::has_work(const Plan& plan) const {
  return plan.find([&](const PlannedStep& step) {
    return step.reader != nullptr &&
           (step.reader->is_query() || jobs_.contains(*step.routing->steps().begin()));
  }) != nullptr;
}

std::string SessionInputs::unique_token() const {
  return fmt::format("{} {}", context_.run_token, now().time_since_epoch().count());
}

// An answer that a failed run has loaded is not loaded twice, unless all must be there again.
std::string SessionInputs::query_token(const Plan& plan) const {
  const auto readers = std::ranges::count_if(
      plan.steps, [](const PlannedStep& step) { return step.reader != nullptr && step.driven; });
  const auto is_in_run_phase = [](const PlannedStep& step) { return step.phase == Phase::run; };
  if (plan.replaces_tables() || (readers > 1 && plan.find(is_in_run_phase) != nullptr))
    return unique_token();
  const auto reads_pass = [](const PlannedStep& step) {
    return step.reader != nullptr && step.reader->reads_pass();
  };
  return context_.pass != nullptr && plan.find(reads_pass) == nullptr
             ? context_.pass->token
             : context_.since_success_token;
}

void SessionInputs::ask(const Plan& plan, Queryable* own, Queries which) {
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const PlannedStep& step = plan.steps[index];
    if (step.reader == nullptr || !step.reader->is_query() ||
        (which == Queries::for_each_file && !is_read_for_each_file(step)) ||
        (which == Queries::needed && !step.is_needed))
      continue;
    ReadStep::Answer answer;
    try {
      answer = step.reader->ask(context_, plan.settings->into, own);
    } catch (const Error& error) {
      throw Error(fmt::format("step {}: {}", step.reader->name, error.what()));
    }
    if (!step.driven) check_own_tables(plan, *step.reader, answer.own_tables_read);
    add(plan, {.routing = step.routing,
               .source = answer.source,
               .delta = answer.delta,
               .origin = LoadJob::Origin::query,
               .deliveries = {answer.delivery},
               .token = answer.delta ? unique_token() : query_token(plan)});
  }
}

SessionInputs::Portion SessionInputs::as_one_portion(const Plan& plan) const {
  Portion all{.others = others_};
  for (const auto& [reader, job] : jobs_) {
    if (plan.drives(job.readers())) all.jobs.push_back(job);
  }
  return all;
}

std::vector<SessionInputs::Portion> SessionInputs::portions(const Plan& plan) const {
  std::vector<Portion> portions;
  if (plan.takes_turns()) {
    for (StepSet& readers : pipelines_of(plan))
      portions.push_back({.others = others_, .pipeline = std::move(readers)});
    return portions;
  }
  Portion all = as_one_portion(plan);
  if (plan.spans_run()) return {std::move(all)};
  const bool one_by_one = std::ranges::any_of(plan.steps, is_read_for_each_file);
  for (LoadJob& job : all.jobs) {
    const auto deliveries = std::exchange(job.deliveries, {});
    // Each file has its own columns only, whichever files came with it.
    OtherColumnsByReader columns = others_;
    for (const std::size_t reader : job.readers()) {
      if (job.routing->has_patterns()) columns.erase(reader);
    }
    for (const auto& delivery : deliveries) {
      const auto own = others_by_file_.find(delivery.get());
      const bool differs = own != others_by_file_.end() && take_columns(own->second, columns);
      if (&delivery == deliveries.data() || one_by_one || differs)
        portions.push_back({{job}, columns});
      portions.back().jobs[0].deliveries.push_back(delivery);
    }
  }
  return portions;
}

std::size_t memory_share(const Plan& plan, const JobsByReader& jobs) {
  std::size_t threads = 1;
  for (const auto& [step, job] : jobs)
    threads = std::max(threads, std::min(job.threads, job.deliveries.size()));
  std::size_t holders = 0;
  for (const PlannedStep& step : plan.steps) {
    if (step.side_is_reference) {
      ++holders;
    } else if (step.traits.holds_rows && !step.traits.state.empty() && !step.traits.writes_files) {
      holders += step.phase == Phase::parallel ? threads : 1;
    }
  }
  return plan.settings->memory.bytes / std::max<std::size_t>(holders, 1);
}

}  // namespace millrace
