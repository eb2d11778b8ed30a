#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "tasks/readers/raw_values.h"
#include "tasks/session/graph/wiring.h"

namespace millrace {

class Stage;

// A row error that fails its file.
class RowFault : public BadData {
 public:
  RowFault(Fault problem, const RowLinks& links)
      : BadData(std::move(problem)), origin(links.origin) {}
  std::size_t origin;
};

// What lies around a stage.
class StageOutlet {
 public:
  virtual ~StageOutlet() = default;
  // Gets every batch of every stream, whether or not anything outside needs it.
  virtual void leave(std::size_t stream, const RowBatch& rows) = 0;
  virtual const std::string& file_of(const RowLinks& links) const = 0;
  virtual RowLinks new_links() const = 0;
};

class WiredSite final : public StepSite {
 public:
  // Without a stage, the operator can be made but not run.
  WiredSite(const Wiring& wiring, const WiredStep& wired, SessionState& state, Stage* stage);

  const Step& step() const override { return wired_.step(); }
  const Stream& input(std::size_t index) const override {
    return wiring_.streams[wired_.inputs[index]].stream;
  }
  bool side_is_reference() const override { return wired_.side_is_reference; }
  SessionState& session() const override { return state_; }
  void emit(std::size_t output, const RowBatch& rows) override;
  void reject(const Stream& stream, const RowBatch& rows, std::size_t row,
              const std::string& reason) override;
  const std::string& file_of(const RowLinks& links) const override;
  RowLinks new_links() const override;

  const WiredStep& wired() const { return wired_; }

 private:
  const RowBatch& with_whole_keys(const WiredStream& output, const RowBatch& rows);

  const Wiring& wiring_;
  const WiredStep& wired_;
  SessionState& state_;
  Stage* stage_;
  RowBatch keyed_;
};

// The operators of one phase, for one thread. Calls throw RowFault, or Error.
class Stage {
 public:
  Stage(const Wiring& wiring, SessionState& state, StageOutlet& outlet,
        const std::function<bool(const WiredStep&)>& includes);

  // Each concerns the steps that a reader's rows come to; without one, all.
  void begin(std::optional<std::size_t> reader);
  void finish(std::optional<std::size_t> reader);
  void keep();
  void undo();

  // Gives rows to the steps here that read their stream.
  void push(std::size_t stream, const RowBatch& rows);
  // The same for new rows, which also go to the outlet.
  void emit(std::size_t stream, const RowBatch& rows);
  // Emits the row as a reject, or throws.
  void reject(const std::string& step, const RowLinks& links, Fault fault,
              std::span<const RawValue> values);
  // Gives the counts since the last call.
  StepCounts take_counts();

  const StageOutlet& outlet() const { return outlet_; }

 private:
  struct Member {
    Member(const Wiring& wiring, const WiredStep& wired, SessionState& state, Stage& stage)
        : site(wiring, wired, state, &stage), worker(wired.transform->make(site)) {}
    bool serves(std::optional<std::size_t> reader) const {
      return !reader || site.wired().readers.contains(*reader);
    }
    // Its state passes from file to file.
    bool lasts() const {
      return site.wired().phase == Phase::serial && site.step().scope == StateScope::run &&
             !worker->traits.state.empty();
    }

    WiredSite site;
    std::unique_ptr<Operator> worker;
  };
  struct Consumer {
    Member* member;
    std::size_t input;
  };

  const Wiring& wiring_;
  SessionState& state_;
  StageOutlet& outlet_;
  std::deque<Member> members_;
  std::vector<std::vector<Consumer>> consumers_;  // by stream
};

// A row for the table of rejects. Its `parent_id` is the id of the row that it stands for.
RowBatch reject_row(const std::string& step, const RowLinks& links, const Fault& fault,
                    std::span<const RawValue> values, const Secrets& secrets);

}  // namespace millrace
