#pragma once

#include <map>
#include <memory>
#include <optional>

#include "tasks/rows/effects.h"
#include "tasks/session/writing/admission.h"
#include "tasks/session/writing/reference_rejects.h"
#include "tasks/session/writing/rejecting_writer.h"
#include "tasks/session/writing/savepoint.h"
#include "tasks/session/writing/streams_in_order.h"
#include "tasks/targets/merged_rows.h"

namespace millrace {

// A savepoint costs a copy of every page that a file touches, which doubles the time for small
// files. So a file whose rows are all at hand goes without one, until that has proved wrong.
enum class Savepoints { for_large_files, for_every_file };

// Writes what one pipeline gives into the sink's open transaction: each delivery's rows, and then
// its row in the ledger. Valid until the sink's tables change or its transaction is rolled back.
class DeliveryWriter final : private RowOutput {
 public:
  struct Blame {
    std::int64_t file_id = 0;
    Fault fault;
  };
  struct RunPhase {
    std::map<std::int64_t, Written> by_file;  // what it adds to each, by its id
    std::optional<Blame> blame;  // It found a row error. Roll back, and load without that file.
  };

  // Borrows its arguments. The plan's tables must exist.
  DeliveryWriter(const Plan& plan, SessionState& state, Pipeline& pipeline, Admission::Known known,
                 ReferenceRejects& reference_rejects);

  // Writes the delivery, or leaves no trace of it. Unless it returns `outgrown`, `outcome` then has
  // its fate, which is `untouched` if no step takes it. After Stopped the transaction is intact;
  // after any other exception it is not.
  ReadEnd write(const LoadJob& job, std::size_t index, Savepoints savepoints, Outcome& outcome);
  RunPhase write_run_phase();

  std::size_t bytes_written() const { return bytes_written_; }
  // True if a table has been emptied, so that the rows of earlier deliveries are gone.
  bool has_emptied() const { return has_emptied_; }

 private:
  ReadEnd admit_and_run(std::size_t index, Outcome& outcome);
  void skip(const Load& earlier, Outcome& outcome);
  void undo_file();
  RowCounts remove_earlier();
  bool has_gained(const Written& written) const;

  std::int64_t begin_delivery() override;
  void take(std::size_t stream, const RowBatch& rows, const RowOrigin& origin) override;
  void note_progress(const Chunk& chunk) override;
  void end_delivery(Outcome& outcome) override;

  void write_rows(std::size_t table, const RowBatch& rows, const RowOrigin& origin);
  void write_held_rows();
  void begin_file(std::int64_t file_id, const std::string& tag);
  Written end_file();

  const Plan& plan_;
  SessionState& state_;
  Sink& sink_;
  Pipeline& pipeline_;
  Admission::Known known_;
  ReferenceRejects& reference_rejects_;
  std::unique_ptr<RowWriter> rows_;
  RowMerging merging_;
  std::vector<TableSpec> keyed_tables_;
  std::optional<RejectingWriter> rejecting_;
  std::optional<StreamsInOrder> in_order_;
  bool has_shared_table_ = false;
  bool has_emptied_ = false;
  std::size_t bytes_written_ = 0;
  std::map<std::int64_t, std::int64_t> yields_after_;  // by the id of each file that is replayed
  std::int64_t last_file_ = 0;                         // that was loaded, or begun in the run phase
  std::optional<RunPhase> run_phase_;

  // Of the job in hand:
  const LoadJob* job_ = nullptr;
  std::optional<Admission> admission_;

  // Of the delivery in hand:
  const Outcome* outcome_ = nullptr;
  std::shared_ptr<const Route> route_;
  PlainDigest plain_;
  Admission::Verdict verdict_;
  Load load_;
  RowCounts removed_;      // the rows of the load that it replaces
  bool disturbs_ = false;  // and those had keys
  std::optional<Guard> guard_;
  Savepoint savepoint_;
  bool has_begun_ = false;
  std::int64_t bytes_reported_ = 0;  // to the progress line
};

}  // namespace millrace
