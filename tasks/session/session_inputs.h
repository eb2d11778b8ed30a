#pragma once

#include <set>
#include <string>
#include <vector>

#include "tasks/session/graph/evaluation.h"

namespace millrace {

// What the readers of a session have to read, this time.
class SessionInputs {
 public:
  // Deliveries that are loaded with one wiring and one reading of the references.
  struct Portion {
    JobsByStep jobs;
    OtherColumnsByStep others;
  };

  // Finds the files. `declared` is the wiring without other columns. Borrows both arguments.
  SessionInputs(const Wiring& declared, const TaskContext& context);

  // False if nothing that is driven has a file or a query.
  bool has_work() const;
  // Runs the queries; or with `again`, those that are read for each file. `own` is as for ReadStep.
  void ask(Queryable* own, bool again);

  const JobsByStep& jobs() const { return jobs_; }
  const OtherColumnsByStep& others() const { return others_; }
  // `together` keeps all driven jobs in one.
  std::vector<Portion> portions(bool together) const;

 private:
  void add(std::size_t step, LoadJob job);
  void check_own_tables(const ReadStep& reader, const std::set<std::string>& read) const;

  const Wiring& declared_;
  const TaskContext& context_;
  JobsByStep jobs_;
  OtherColumnsByStep others_;
  std::map<const Delivery*, OtherColumnNames> others_by_file_;
};

// How much of the session's memory each operator that holds rows may take.
std::size_t memory_share(const Wiring& wiring, const JobsByStep& jobs);

}  // namespace millrace
