#include "tasks/session/pipeline/stage.h"

#include <fmt/core.h>

#include <utility>

#include "tasks/session/pipeline/rejects.h"

namespace millrace {
namespace {

StepCount no_rows_yet(const PlannedStep& planned) {
  const bool writes = planned.traits.table || planned.traits.writes_files;
  return {planned.step().name, writes ? StepCount::Role::target : StepCount::Role::transform};
}

bool takes_apart(const PlannedStep& planned, std::size_t reader) {
  return !planned.spans_members && planned.readers.contains(reader);
}

bool takes_together(const PlannedStep& planned, const StepSet& readers) {
  return (planned.spans_members || planned.phase == Phase::run) &&
         overlap(planned.readers, readers);
}

}  // namespace

PlannedSite::PlannedSite(const Plan& plan, const PlannedStep& step, SessionState& state,
                         Stage* stage)
    : planned(step), plan_(plan), state_(state), stage_(stage) {
  count = no_rows_yet(planned);
  worker = planned.transform->make(*this);
}

void PlannedSite::emit(std::size_t output, const RowBatch& rows) {
  count.out += static_cast<std::int64_t>(rows.size());
  stage_->emit(planned.outputs[output], rows);
}

void PlannedSite::reject(const Stream& stream, const RowBatch& rows, std::size_t row,
                         const std::string& reason) {
  const RowLinks& links = rows.links(row);
  // No single row is to blame for a total that is off.
  if (const auto reach = plan_.streams[planned.inputs[0]].sums_up;
      reach && planned.traits.is_check) {
    const std::string cause = fmt::format("step {}: {}", step().name, reason);
    if (reach == StateScope::run) throw Error(cause + ". Nothing of this run is loaded");
    throw RowFault({cause, "Have the file corrected, or change the check.", {links.line}}, links);
  }
  // Rows that are read beforehand have no stage, and the step cannot do without any of them.
  if (stage_ == nullptr) {
    throw BadData(fmt::format("step {}: {}", step().name, reason), "Correct the value.",
                  {links.line});
  }
  const Fault failure{
      fmt::format("step {}: {}", step().name, reason),
      "Correct the value or the step. With `on_error: reject`, the session would set "
      "only this row aside.",
      {links.line}};
  ++count.rejected;
  const std::vector<std::string> names = stream.field_names();
  stage_->reject(planned, links, plan_.rejects ? Fault{reason} : failure,
                 RowValues(names, rows, row).all());
}

const std::string& PlannedSite::file_of(const RowLinks& links) const {
  return stage_->outlet.file_of(links);
}

RowLinks PlannedSite::new_links() const {
  return stage_->outlet.new_links(planned.spans_members);
}

std::vector<std::pair<std::string, std::string>> PlannedSite::columns_of(
    const std::string& origin) const {
  std::vector<std::pair<std::string, std::string>> columns;
  for (const PlannedTable& table : plan_.tables) {
    for (const Field& field : plan_.streams[table.stream].stream.fields) {
      if (field.origins.contains(origin)) columns.emplace_back(table.spec.name, field.name);
    }
  }
  return columns;
}

bool PlannedSite::has_step(const std::string& name) const {
  return std::ranges::any_of(plan_.steps,
                             [&](const PlannedStep& each) { return each.step().name == name; });
}

Stage::Stage(const Plan& plan, SessionState& state, StageOutlet& around, Phase phase,
             const StepSet* readers)
    : outlet(around), plan_(plan), state_(state), inputs_(plan.streams.size()) {
  for (const PlannedStep& planned : plan.steps) {
    if (planned.transform == nullptr || !planned.driven || plan.is_provisional ||
        planned.phase != phase || (readers != nullptr && !overlap(planned.readers, *readers)))
      continue;
    PlannedSite& site = sites_.emplace_back(plan, planned, state, this);
    for (std::size_t input = 0; input < planned.flowing_inputs().size(); ++input)
      inputs_[planned.inputs[input]].emplace_back(&site, input);
  }
  each_lasting(&Operator::begin);
}

void Stage::begin(std::size_t reader) {
  for (PlannedSite& site : sites_) {
    if (takes_apart(site.planned, reader) && !site.lasts()) site.worker->begin();
  }
}

void Stage::finish(std::size_t reader) {
  for (PlannedSite& site : sites_) {
    if (takes_apart(site.planned, reader)) site.worker->finish();
  }
}

void Stage::begin_together(const StepSet& readers) {
  for (PlannedSite& site : sites_) {
    if (takes_together(site.planned, readers) && !site.lasts()) site.worker->begin();
  }
}

void Stage::finish_together(const StepSet& readers) {
  for (PlannedSite& site : sites_) {
    if (takes_together(site.planned, readers)) site.worker->finish();
  }
}

void Stage::each_lasting(void (Operator::*method)()) {
  for (PlannedSite& site : sites_) {
    if (site.lasts()) (*site.worker.*method)();
  }
}

void Stage::push(std::size_t stream, const RowBatch& rows) {
  if (rows.size() == 0) return;
  state_.context->stop.check();
  for (const auto& [site, input] : inputs_[stream]) {
    const bool is_side = input > 0 && site->step().side_input();
    site->count.in += is_side ? 0 : static_cast<std::int64_t>(rows.size());
    site->worker->push(input, rows);
  }
}

void Stage::emit(std::size_t stream, const RowBatch& rows) {
  if (rows.size() > 0) outlet.leave(stream, rows);
  push(stream, rows);
}

void Stage::reject(const PlannedStep& step, const RowLinks& links, Fault fault,
                   std::span<const RawValue> values) {
  if (!plan_.rejects) throw RowFault(std::move(fault), links);
  emit(*plan_.rejects, reject_row(plan_, step, state_, links, fault, values));
  withdraw_offers(plan_, step, state_, links);
}

StepCounts Stage::take_counts() {
  StepCounts counts;
  for (PlannedSite& site : sites_) counts.add(std::exchange(site.count, no_rows_yet(site.planned)));
  return counts;
}

}  // namespace millrace
