#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tasks/session/inputs/load_job.h"
#include "tasks/session/plan/plan.h"

namespace millrace {

// By the index of a job's first reader, and of each reader.
using JobsByReader = std::map<std::size_t, LoadJob>;
using OtherColumnsByReader = std::map<std::size_t, KeptColumns>;

// What the readers of a session have to read, this time.
class SessionInputs {
 public:
  // Deliveries that are loaded by one plan, with one reading of the references.
  struct Portion {
    std::vector<LoadJob> jobs;
    OtherColumnsByReader others;
    StepSet pipeline;  // its readers, if the session's pipelines take turns
  };
  enum class Queries { all, for_each_file, needed };

  // Finds the files. Borrows `context`.
  SessionInputs(const Plan& plan, const TaskContext& context);

  // False if nothing that is driven has a file or a query.
  bool has_work(const Plan& plan) const;
  // Runs the queries. `own` is as for ReadStep::ask().
  void ask(const Plan& plan, Queryable* own, Queries which);

  const JobsByReader& jobs() const { return jobs_; }
  const OtherColumnsByReader& others() const { return others_; }
  // The archives that were found bad when their columns were looked at.
  const std::vector<Outcome>& unfit() const { return unfit_; }
  // All driven jobs in one.
  Portion as_one_portion(const Plan& plan) const;
  // The same where a step spans the run. Otherwise there is one for each job, and a further one
  // wherever a file has other columns than the one before, or a query is to run again. Pipelines
  // that take turns get one each, which has no jobs until its turn comes.
  std::vector<Portion> portions(const Plan& plan) const;

 private:
  void add(const Plan& plan, LoadJob job);
  void find_other_columns(const LoadJob& job, const Delivery& delivery, std::vector<char>& buffer);
  std::string query_token(const Plan& plan) const;
  std::string unique_token() const;

  const TaskContext& context_;
  JobsByReader jobs_;
  OtherColumnsByReader others_;
  std::map<const Delivery*, OtherColumnsByReader> others_by_file_;
  std::vector<Outcome> unfit_;
};

// How much of the session's memory each operator that holds rows may take.
std::size_t memory_share(const Plan& plan, const JobsByReader& jobs);

}  // namespace millrace
