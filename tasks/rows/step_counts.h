// What the steps of a session did.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/rows/adjustments.h"

namespace millrace {

// in + added = out + filtered + merged + rejected
struct StepCount {
  enum class Role { source, transform, target };

  std::string step;
  Role role = Role::transform;
  std::int64_t in = 0;
  std::int64_t added = 0;  // further copies of a row, and rows that only a side input had
  std::int64_t out = 0;
  std::int64_t filtered = 0;
  std::int64_t merged = 0;  // into another row of their group
  std::int64_t rejected = 0;
  Adjustments adjustments;
};

struct StepCounter {
  std::string_view name;
  std::int64_t StepCount::*member;
};
inline constexpr auto kStepCounters =
    std::to_array<StepCounter>({{"in", &StepCount::in},
                                {"added", &StepCount::added},
                                {"out", &StepCount::out},
                                {"filtered", &StepCount::filtered},
                                {"merged", &StepCount::merged},
                                {"rejected", &StepCount::rejected}});

// By step, in the order in which the steps were first counted.
class StepCounts {
 public:
  void add(const StepCount& count);
  void add(const StepCounts& other);
  const std::vector<StepCount>& entries() const { return entries_; }
  // The sums over the steps of one role, or over all.
  StepCount total(std::optional<StepCount::Role> role = {}) const;
  // The rows that the targets took. Without steps that write, those are all that were read.
  std::int64_t written() const;

  // {"clean": {"role": "transform", "in": 7, ...}}: how ledgers and the history store them.
  // Adjustments are there only if they are not 0.
  std::string to_json() const;
  static StepCounts from_json(std::string_view json);

 private:
  std::vector<StepCount> entries_;
};

}  // namespace millrace
