#pragma once

#include <map>
#include <memory>

#include "tasks/session/graph/late_phases.h"
#include "tasks/session/graph/parallel_phase.h"
#include "tasks/session/graph/recordings.h"
#include "tasks/session/graph/table_output.h"
#include "tasks/session/load_job.h"

namespace millrace {

// The run phase found a row error. Roll back, and load again without that file.
class FileBlamed : public std::exception {
 public:
  FileBlamed(std::int64_t file, Fault problem) : file_id(file), fault(std::move(problem)) {}
  std::int64_t file_id;
  Fault fault;
};

// Takes deliveries through a session's steps into its tables. Borrows its arguments.
class GraphLoad {
 public:
  GraphLoad(const Wiring& wiring, SessionState& state, const BlamedFiles& blamed,
            const Recordings& recordings);

  // For the job of one reader. It borrows this object and the job.
  std::unique_ptr<Route> route(std::size_t reader, const LoadJob& job);
  // Runs the run phase if any file was written, and gives what that adds to each file, by its id.
  // Throws FileBlamed or Error.
  std::map<std::int64_t, Written> end_run();

  // True if a table has been emptied, so that the rows of earlier deliveries are gone.
  bool has_emptied() const { return has_emptied_; }

 private:
  class Writer;
  class ReaderRoute;

  void begin_file(std::size_t reader, const LoadJob& job, std::int64_t file_id,
                  const std::string& tag);
  void empty_replaced_tables(std::size_t reader, const LoadJob& job);
  void take(std::size_t channel, const RowBatch& rows, const std::string& tag);
  Written end_file();
  void receive(std::size_t stream, RowBatch& rows, const LatePhases::Origin& origin);

  const Wiring& wiring_;
  SessionState& state_;
  const BlamedFiles& blamed_;
  const Recordings& recordings_;
  LatePhases late_;
  std::unique_ptr<RowWriter> rows_;

  TableOutput output_;
  std::int64_t file_id_ = 0;
  bool has_emptied_ = false;
  std::int64_t last_file_ = 0;  // that ended well
  std::optional<std::map<std::int64_t, Written>> of_run_phase_;
};

}  // namespace millrace
