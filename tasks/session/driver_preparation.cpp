// The driver's planning, and what it does before the first row is written.
#include <utility>

#include "tasks/session/driver.h"
#include "tasks/session/pipeline/references.h"
#include "tasks/session/plan/planner.h"
#include "tasks/session/writing/earlier_rows.h"

namespace millrace {

// `fixed` has the sources that are not to be made anew. Without operators, readers have nothing to
// do with each other, and only the portion's own are planned.
Plan Driver::plan_for(const SessionInputs::Portion& portion, const RowSources& fixed) const {
  RowSources sources = fixed;
  for (std::size_t step = 0; step < settings_.steps.size(); ++step) {
    const ReadStep* reader = overall_.steps[step].reader;
    if (reader == nullptr || sources.contains(step)) continue;
    if (!overall_.has_operators() && !portion.jobs.empty() &&
        std::ranges::none_of(portion.jobs,
                             [&](const LoadJob& job) { return job.readers().contains(step); }))
      continue;
    const auto job = inputs_.jobs().find(step);
    const auto others = portion.others.find(step);
    std::shared_ptr<const RowSource> source;
    if (job != inputs_.jobs().end()) source = job->second.source;
    if (!source) {
      KeptColumns kept = others != portion.others.end() ? others->second : KeptColumns();
      // Their order is on record in the database, and only a plan that writes rows needs it.
      if (!in_transaction_) kept.lines_with_twins.clear();
      source = reader->source(sink_.catalogue(), kept);
    }
    if (source) sources[step] = std::move(source);
  }
  Plan plan = plan_sources(settings_, state_, sources);
  if (!portion.pipeline.empty()) return narrowed_to(std::move(plan), portion.pipeline);
  return preview_ != nullptr ? preview_->focus(std::move(plan)) : plan;
}

Plan Driver::plan_for(const SessionInputs::Portion& portion) const {
  return plan_for(portion, survey_ ? survey_->sources : RowSources());
}

Plan Driver::plan_for_all() const {
  return plan_for({.others = inputs_.others()});
}

Driver::Running& Driver::running(const std::vector<TableSpec>& in_place) {
  if (running_) return *running_;
  Running& started = running_.emplace(plan_for(portions_[written_.portion]), state_, known_);
  sink_.change_tables(started.plan.read_tables);
  sink_.change_tables(changed_tables(started.plan.stored_tables(), in_place));
  if (preview_ == nullptr)
    started.writer.emplace(started.plan, state_, started.pipeline, known_deliveries_,
                           reference_rejects_);
  return started;
}

Driver::Attempt Driver::prepare() {
  begins_alone_ = true;
  begin();
  if (overall_.surveys_first()) survey_layouts();
  // A table that does not fit is found before any call is made.
  if (overall_.uses_network() || preview_ != nullptr) create_tables();
  if (survey_ || overall_.queries_own_database()) {
    commit();
  } else {
    roll_back();
  }
  return Attempt::finished;
}

void Driver::survey_layouts() {
  survey_.emplace(overall_, inputs_.jobs(), state_, known_);
  Plan grown = plan_for_all();
  if (!grown.mistake.empty() && !survey_->growth.empty()) throw Error(grown.mistake);
  refuse_outdated_tables(plan_for({.others = inputs_.others()}, survey_->sources_before), grown,
                         state_);
  overall_ = std::move(grown);
}

void Driver::create_tables() {
  std::vector<TableSpec> tables = plan_for_all().stored_tables();
  // Those of a query that declares no columns get theirs when it has run.
  std::erase_if(tables, [&](const TableSpec& table) {
    return table.columns.empty() && table.parents.empty() &&
           (!settings_.pre_sql || !table.has_lineage);
  });
  sink_.change_tables(tables);
}

Queryable* Driver::own_database() {
  return overall_.queries_own_database() ? &sink_.sql() : nullptr;
}

// Runs the queries, which completes the inputs, and divides those into portions.
void Driver::ask(Queryable* own) {
  if (!overall_.takes_turns() || preview_ != nullptr)
    inputs_.ask(overall_, own, SessionInputs::Queries::all);
  if (overall_.is_provisional) overall_ = plan_for_all();
  const bool is_first_time = portions_.empty();
  if (preview_ != nullptr) {
    portions_ = {preview_->portion(overall_, inputs_)};
  } else {
    portions_ = inputs_.portions(overall_);
  }
  if (!is_first_time) return;
  for (const SessionInputs::Portion& portion : portions_) expect(portion);
}

// A pipeline's queries run only now, so that they see what the pipelines before it have written.
void Driver::begin_turn(SessionInputs::Portion& portion) {
  if (truncates_) truncate_tables(plan_for_all(), portion.pipeline, sink_);
  const Plan plan = narrowed_to(overall_, portion.pipeline);
  inputs_.ask(plan, own_database(), SessionInputs::Queries::needed);
  portion.jobs = inputs_.as_one_portion(plan).jobs;
  portion.others = inputs_.others();
  expect(portion);
}

void Driver::expect(const SessionInputs::Portion& portion) {
  Progress& progress = context_.progress;
  for (const LoadJob& job : portion.jobs) {
    if (job.origin != LoadJob::Origin::pass) progress.files_expected += std::ssize(job.deliveries);
    progress.files_begun += std::ssize(job.deliveries);
    for (const auto& delivery : job.deliveries)
      progress.bytes_begun += static_cast<std::int64_t>(delivery->size());
  }
}

void Driver::record_network_steps() {
  for (const SessionInputs::Portion& portion : portions_) {
    const Plan plan = plan_for(portion);
    read_references(plan, inputs_.jobs(), state_);
    for (const LoadJob& job : portion.jobs) {
      const PlannedStep* caller = plan.find([&](const PlannedStep& step) {
        return step.traits.uses_network && overlap(step.readers, job.readers());
      });
      if (caller != nullptr)
        known_.recording.record(plan, job, state_, deliveries_to_record(plan, job));
    }
  }
}

// No call is made for a delivery that the ledger has. The recording gets the reason for each that
// is left out.
std::vector<std::shared_ptr<const Delivery>> Driver::deliveries_to_record(const Plan& plan,
                                                                          const LoadJob& job) {
  std::vector<Outcome> outcomes;
  std::map<const Delivery*, std::shared_ptr<const Route>> routes;
  std::vector<char> buffer;
  for (const auto& delivery : job.deliveries) {
    Outcome& outcome = outcomes.emplace_back(Outcome{.delivery = delivery});
    routes[delivery.get()] = job.routing->everything();
    note_failure(outcome, [&] {
      Content content(*delivery, buffer, context_.stop);
      outcome.hash = content.hash(delivery->size());
      routes[delivery.get()] = job.route(content, context_);
      outcome.effects.plain = job.routing->decrypt(content, *routes[delivery.get()]);
    });
  }
  begins_alone_ = true;
  begin();
  Admission admission(
      plan, job, context_, sink_.ledger(),
      may_reload(plan, context_) ? Admission::Known::reloaded : Admission::Known::skipped);
  std::vector<std::shared_ptr<const Delivery>> wanted;
  for (Outcome& outcome : outcomes) {
    const std::shared_ptr<const Route>& route = routes[outcome.delivery.get()];
    note_failure(outcome, [&] {
      if (outcome.fate == Fate::untouched &&
          admission.judge(*outcome.delivery, outcome.hash, outcome.effects.plain, *route).action ==
              Admission::Verdict::Action::skip)
        outcome.fate = Fate::duplicate;
    });
    if (outcome.fate == Fate::untouched) {
      wanted.push_back(outcome.delivery);
    } else {
      known_.recording.leave_out(outcome, route);
    }
  }
  roll_back();
  return wanted;
}

}  // namespace millrace
