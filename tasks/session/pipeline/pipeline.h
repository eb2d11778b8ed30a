#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "tasks/rows/effects.h"
#include "tasks/session/inputs/load_job.h"
#include "tasks/session/pipeline/recording.h"
#include "tasks/session/pipeline/stage.h"
#include "tasks/transforms/engine/held_rows.h"

namespace millrace {

// The file that rows come from.
struct RowOrigin {
  std::int64_t file_id = 0;
  std::string tag;  // their `_file`: its name, or that of its member
  std::size_t reader = 0;
};

// Where a pipeline's rows go: the sink's tables, a lookup, or a preview.
class RowOutput {
 public:
  virtual ~RowOutput() = default;
  // Comes before a delivery's rows, and again if those so far are void. Returns its file id.
  virtual std::int64_t begin_delivery() { return 0; }
  // For the streams that have a table or are tapped. Throws BadData if it refuses the rows.
  virtual void take(std::size_t stream, const RowBatch& rows, const RowOrigin& origin) = 0;
  // Comes after each chunk.
  virtual void note_progress(const Chunk& /*chunk*/) {}
  // Comes after the delivery's last row. It may still throw BadData.
  virtual void end_delivery(Outcome& /*outcome*/) {}
};

// What is known of deliveries before a pipeline reads them.
struct Foreknowledge {
  Recording recording;
  // Those that a survey or the run phase has found fault with.
  std::map<const Delivery*, ReadFailure> failures;
};

// One plan at work: it takes deliveries through all three phases. A file's rows wait for the later
// two until the file is known to be good, so no operator has to take rows back.
class Pipeline final : private StageOutlet {
 public:
  // Borrows its arguments.
  Pipeline(const Plan& plan, SessionState& state, const Foreknowledge& known);

  // Starts on a delivery, and returns its first chunk. The job must last as long as the pipeline.
  // Its later deliveries are read ahead, which is wasted unless they are opened in turn.
  const Chunk& open(const LoadJob& job, std::size_t index);
  // Takes the open delivery to `output`. Returns `whole`, `outgrown`, or `failed` with the reason
  // in `outcome`. Throws what `output` throws, RowFault for the delivery, or Error.
  ReadEnd run(RowOutput& output, Outcome& outcome);
  // Runs the run phase. Throws RowFault, whose origin() says which file is to blame.
  Effects end_run(RowOutput& output);
  // The same where no file can be left out, so that a RowFault becomes an Error.
  Effects end_run_or_fail(RowOutput& output);

  const RowOrigin& origin(const RowFault& fault) const { return origins_[fault.origin]; }
  // Gives the rows ids that no other row of the open delivery has.
  void give_new_ids(RowBatch& rows);

 private:
  void next_chunk();
  void begin_file(RowOrigin origin);
  void pass_chunk_on();
  void run_serial_phase();
  Effects take_effects(Stage& stage) const;

  void leave(std::size_t stream, const RowBatch& rows) override;
  const std::string& file_of(const RowLinks& links) const override {
    return origins_[links.origin].tag;
  }
  RowLinks new_links(bool of_delivery) const override;

  const Plan& plan_;
  SessionState& state_;
  const Foreknowledge& known_;
  Stage serial_;
  Stage whole_run_;
  RowOutput* output_ = nullptr;
  bool in_run_phase_ = false;
  RowBatch room_;

  // Of the open delivery:
  const LoadJob* job_ = nullptr;
  std::size_t index_ = 0;
  std::optional<ReadThreads> threads_;
  Chunk played_;
  std::size_t chunks_taken_ = 0;
  Chunk* chunk_ = nullptr;
  bool has_ended_ = false;  // its last chunk has been taken
  HeldRows for_serial_;
  std::int64_t last_id_ = 0;

  std::deque<RowOrigin> origins_;  // as RowLinks number them
  std::size_t first_ = 0;          // the origin that is the open delivery itself
  std::size_t present_ = 0;        // whose rows are going through
  std::set<std::size_t> kept_;     // the origins of the files that have loaded
  SessionState::Variables kept_variables_;
  std::set<std::size_t> run_inputs_;  // the streams that the run phase reads
  // The readers whose steps the run phase runs. One with patterns joins once a file of its own has
  // loaded, so that the files of another make no empty output.
  StepSet run_readers_;
  HeldRows for_run_;
};

}  // namespace millrace
