#pragma once

#include <deque>
#include <functional>

#include "tasks/session/graph/stage.h"
#include "tasks/transforms/engine/held_rows.h"

namespace millrace {

// The serial phase and the run phase. A file's rows wait at the door of each until the file is
// known to be good, so neither ever has to take rows back.
class LatePhases final : private StageOutlet {
 public:
  struct Origin {
    std::int64_t file_id;
    std::string tag;
  };
  // Gets the streams that are tapped or have a table, in batches of one origin each.
  using Receiver = std::function<void(std::size_t stream, RowBatch& rows, const Origin& origin)>;

  LatePhases(const Wiring& wiring, SessionState& state, Receiver receiver);

  // Forgets a file that has not ended.
  void begin_file(std::size_t reader, Origin origin);
  // `tag` names the file, or the member of it.
  void hold(std::size_t stream, const RowBatch& rows, const std::string& tag);
  // Runs the serial phase. If it throws, that has the state it had before the file.
  Effects end_file();
  // Runs the run phase.
  Effects end_run();

  const Origin& origin(std::size_t index) const { return origins_[index]; }

 private:
  void run_serial_phase();
  void hand_over(std::size_t stream, const RowBatch& rows);
  Effects effects_since(Stage& stage, const SessionState::Variables& before) const;

  void leave(std::size_t stream, const RowBatch& rows) override;
  const std::string& file_of(const RowLinks& links) const override {
    return origins_[links.origin].tag;
  }
  RowLinks new_links() const override {
    return {.origin = static_cast<std::uint32_t>(present_) & kMostOrigins};
  }

  static constexpr std::uint32_t kMostOrigins = (1U << 24U) - 1;

  const Wiring& wiring_;
  SessionState& state_;
  Receiver receiver_;
  Stage serial_;
  Stage whole_run_;
  bool has_run_phase_;
  bool in_run_phase_ = false;
  std::vector<bool> waits_for_run_;  // by stream

  std::deque<Origin> origins_;
  std::size_t first_ = 0;    // the origin that is the present file itself
  std::size_t present_ = 0;  // whose rows are going through
  std::size_t last_good_ = 0;
  std::size_t reader_ = 0;
  HeldRows for_serial_;
  HeldRows for_run_of_file_;
  HeldRows for_run_;
  RowBatch room_;
};

}  // namespace millrace
