#pragma once

#include <map>
#include <memory>

#include "tasks/session/graph/late_phases.h"
#include "tasks/session/graph/parallel_phase.h"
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
  GraphLoad(const Wiring& wiring, SessionState& state, const BlamedFiles& blamed);

  // For the job of one reader. It borrows this object and the job.
  std::unique_ptr<Route> route(std::size_t reader, const LoadJob& job);
  // Runs the run phase if any file was written, and gives what that adds to each file, by its id.
  // Throws FileBlamed or Error.
  std::map<std::int64_t, Written> end_run();

 private:
  class Writer;
  class ReaderRoute;

  void begin_file(std::size_t reader, const LoadJob& job, std::int64_t file_id,
                  const std::string& tag);
  void empty_replaced_tables(std::size_t reader, const LoadJob& job);
  void take(std::size_t channel, const RowBatch& rows, const std::string& tag);
  Written end_file();
  void receive(std::size_t stream, RowBatch& rows, const LatePhases::Origin& origin);
  void write(std::size_t table, const RowBatch& rows, const std::string& tag);
  std::optional<Fault> write_or_undo(std::size_t table, const RowBatch& rows,
                                     const std::string& tag);
  void count_rejects(const RowBatch& rows);

  void add_written(Written& written);

  const Wiring& wiring_;
  SessionState& state_;
  const BlamedFiles& blamed_;
  LatePhases late_;
  std::unique_ptr<RowWriter> rows_;

  // Of the file in hand:
  std::int64_t file_id_ = 0;
  std::int64_t last_id_ = 0;
  std::map<std::string, RowBatch> refused_;  // rows that the database would not take, by tag
  StepCounts refusals_;

  struct Rejected {
    std::int64_t count = 0;
    Fault first;
  };
  std::map<std::int64_t, Rejected> rejected_;  // by file
  std::int64_t last_file_ = 0;                 // that ended well
  std::optional<std::map<std::int64_t, Written>> of_run_phase_;
};

}  // namespace millrace
