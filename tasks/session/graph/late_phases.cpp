#include "tasks/session/graph/late_phases.h"
#include <utility>

namespace millrace {

LatePhases::LatePhases(const Wiring& wiring, SessionState& state, Receiver receiver)
    : wiring_(wiring),
      state_(state),
      receiver_(std::move(receiver)),
      serial_(wiring, state, *this,
              [](const WiredStep& step) { return step.phase == Phase::serial; }),
      whole_run_(wiring, state, *this,
                 [](const WiredStep& step) { return step.phase == Phase::run; }),
      has_run_phase_(wiring.find([](const WiredStep& step) { return step.phase == Phase::run; }) !=
                     nullptr),
      for_serial_(state.context->disk),
      for_run_of_file_(state.context->disk),
      for_run_(state.context->disk) {
  for (std::size_t stream = 0; stream < wiring.streams.size(); ++stream)
    waits_for_run_.push_back(wiring.is_needed_after(stream, Phase::serial));
}

void LatePhases::begin_file(std::size_t reader, Origin origin) {
  if (!has_run_phase_) origins_.clear();
  first_ = origins_.size();
  origins_.push_back(std::move(origin));
  reader_ = reader;
  for_serial_.clear();
  for_run_of_file_.clear();
}

void LatePhases::hold(std::size_t stream, const RowBatch& rows, const std::string& tag) {
  if (tag != origins_.back().tag) origins_.push_back({origins_.back().file_id, tag});
  if (origins_.size() > kMostOrigins)
    throw Error("a run with `scope: run` is limited to 16 million files; deliver fewer at a time");
  room_ = rows;
  for (std::size_t row = 0; row < room_.size(); ++row)
    room_.links(row).origin = (origins_.size() - 1) & kMostOrigins;
  for_serial_.hold(stream, room_);
}

void LatePhases::run_serial_phase() {
  bool is_open = false;
  const auto open = [&](std::size_t origin) {
    if (std::exchange(is_open, true)) serial_.finish(reader_);
    present_ = origin;
    serial_.begin(reader_);
  };
  for_serial_.drain([&](std::size_t stream, const RowBatch& rows) {
    if (!is_open || rows.links(0).origin != present_) open(rows.links(0).origin);
    serial_.emit(stream, rows);
  });
  if (!is_open) open(first_);
  serial_.finish(reader_);
}

Effects LatePhases::end_file() {
  const SessionState::Variables before = state_.variables;
  try {
    run_serial_phase();
  } catch (const BadData&) {
    serial_.undo();
    serial_.take_counts();
    state_.variables = before;
    throw;
  }
  serial_.keep();
  for_run_.take_over(for_run_of_file_);
  last_good_ = present_;
  return effects_since(serial_, before);
}

Effects LatePhases::end_run() {
  if (!has_run_phase_) return {};
  const SessionState::Variables before = state_.variables;
  in_run_phase_ = true;
  present_ = last_good_;
  whole_run_.begin(std::nullopt);
  for_run_.drain([&](std::size_t stream, const RowBatch& rows) { whole_run_.push(stream, rows); });
  whole_run_.finish(std::nullopt);
  return effects_since(whole_run_, before);
}

Effects LatePhases::effects_since(Stage& stage, const SessionState::Variables& before) const {
  Effects effects{stage.take_counts()};
  std::ranges::set_difference(state_.variables, before,
                              std::inserter(effects.variables, effects.variables.end()));
  return effects;
}

void LatePhases::leave(std::size_t stream, const RowBatch& rows) {
  if (!in_run_phase_ && waits_for_run_[stream]) for_run_of_file_.hold(stream, rows);
  if (wiring_.streams[stream].table || wiring_.streams[stream].is_tapped) hand_over(stream, rows);
}

void LatePhases::hand_over(std::size_t stream, const RowBatch& rows) {
  for (std::size_t row = 0; row < rows.size();) {
    const std::size_t origin = rows.links(row).origin;
    room_.clear();
    for (; row < rows.size() && rows.links(row).origin == origin; ++row) room_.add_row(rows, row);
    receiver_(stream, room_, origins_[origin]);
  }
}

}  // namespace millrace
