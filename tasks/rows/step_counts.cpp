#include "tasks/rows/step_counts.h"

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "tasks/rows/step_counts_json.h"
#include "tasks/system/parsing.h"

namespace millrace {
namespace {

constexpr auto kRoles = std::to_array<std::string_view>({"source", "transform", "target"});

void add_up(StepCount& sum, const StepCount& count) {
  for (const StepCounter& counter : kStepCounters) sum.*counter.member += count.*counter.member;
  for (const AdjustmentCounter& counter : kAdjustmentCounters)
    sum.adjustments.*counter.member += count.adjustments.*counter.member;
}

}  // namespace

boost::json::object object_of(const StepCounts& counts) {
  boost::json::object steps;
  for (const StepCount& count : counts.entries()) {
    boost::json::object& step = steps[count.step].emplace_object();
    step["role"] = kRoles.at(static_cast<std::size_t>(count.role));
    for (const StepCounter& counter : kStepCounters) step[counter.name] = count.*counter.member;
    for (const auto& [name, member] : kAdjustmentCounters) {
      if (count.adjustments.*member != 0) step[name] = count.adjustments.*member;
    }
  }
  return steps;
}

StepCounts counts_of(const boost::json::value& steps) {
  StepCounts counts;
  for (const auto& step : steps.as_object()) {
    const std::string_view role = step.value().at("role").as_string();
    StepCount count{std::string(step.key()), parse_word<StepCount::Role>(kRoles, role).value()};
    for (const StepCounter& counter : kStepCounters)
      count.*counter.member = step.value().at(counter.name).as_int64();
    for (const auto& [name, member] : kAdjustmentCounters) {
      if (const boost::json::value* stored = step.value().as_object().if_contains(name))
        count.adjustments.*member = stored->as_int64();
    }
    counts.add(count);
  }
  return counts;
}

void StepCounts::add(const StepCount& count) {
  const auto found = std::ranges::find(entries_, count.step, &StepCount::step);
  found == entries_.end() ? entries_.push_back(count) : add_up(*found, count);
}

void StepCounts::add(const StepCounts& other) {
  for (const StepCount& count : other.entries_) add(count);
}

StepCount StepCounts::total(std::optional<StepCount::Role> role) const {
  StepCount sum;
  for (const StepCount& count : entries_) {
    if (!role || count.role == role) add_up(sum, count);
  }
  return sum;
}

std::int64_t StepCounts::written() const {
  const bool has_targets =
      std::ranges::count(entries_, StepCount::Role::target, &StepCount::role) > 0;
  return total(has_targets ? StepCount::Role::target : StepCount::Role::source).out;
}

std::string StepCounts::to_json() const {
  return boost::json::serialize(object_of(*this));
}

StepCounts StepCounts::from_json(std::string_view json) {
  return counts_of(boost::json::parse(json));
}

}  // namespace millrace
