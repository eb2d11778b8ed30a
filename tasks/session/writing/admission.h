#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "tasks/interface/task.h"
#include "tasks/rows/effects.h"
#include "tasks/session/inputs/load_job.h"
#include "tasks/session/plan/plan.h"
#include "tasks/targets/sink.h"

namespace millrace {

// Decides from the ledger what a delivery is: new, a duplicate, or a successor. This is the rule
// that makes loading exactly-once, so it is asked inside the transaction that then loads.
class Admission {
 public:
  struct Verdict {
    enum class Action { load, replace, skip };

    Action action = Action::load;
    bool repeats = false;  // a `file` that this job's token has loaded with the same bytes
    std::int64_t source_id = 0;
    std::optional<Load> earlier;  // the load that makes it a duplicate, or else the name's latest
    // The tables in which this delivery's rows would lie beside those of `earlier`, although the
    // user has not said whether it corrects that load or adds to it.
    std::vector<std::string> doubled_tables;
    bool extends = false;   // its bytes, or its plain text, begin with those of `earlier`
    FilePlace place;        // the id is 0 unless a delivery gets back the one that it had
    Provenance provenance;  // without a delivery for one that is new
    Load::Status status = Load::Status::loaded;
    std::size_t step = 0;  // that the ledger names
  };

  // What becomes of a delivery whose rows the ledger has.
  enum class Known {
    skipped,
    reloaded,  // since a table has been emptied
  };

  // Borrows its arguments. Valid until the transaction is rolled back.
  Admission(const Plan& plan, const LoadJob& job, const TaskContext& context, Ledger& ledger,
            Known known);

  // May read the delivery again, and so throw DeliveryChanged.
  Verdict judge(const Delivery& delivery, const std::string& hash, const PlainDigest& plain,
                const Route& route);
  // For a delivery that is not skipped. Throws BadData if the session appends to a file that has
  // had an earlier version of it, since rows cannot be taken out of a file again.
  void refuse_appending_again(const Delivery& delivery, const Verdict& verdict) const;
  // The ledger row for a load that is about to start.
  Load new_load(const Delivery& delivery, const std::string& hash, const Verdict& verdict);

 private:
  void take_rules_of(const StepSet& readers);
  void refuse_merging_loads(const Load& earlier);
  bool is_own_step(const std::string& name) const;
  Verdict judge_arrival(const Delivery& delivery, const std::string& hash);
  Verdict judge_recalled(const Delivery& delivery, const std::string& hash);
  void judge_known(const Recall& recall, const std::vector<Load>& loads, Verdict& verdict) const;
  void judge_unknown(const Delivery& delivery, Verdict& verdict);
  std::optional<Load> original_of(const Delivery& delivery, const std::string& hash,
                                  std::int64_t source_id);
  std::optional<Load> latest_namesake(const Delivery& delivery, const std::string& hash,
                                      std::int64_t source_id);
  bool was_renamed_from(const Load& load) const;
  void judge_namesake(const Delivery& delivery, const std::string& hash, Verdict& verdict);
  void judge_successor(const Delivery& delivery, Verdict& verdict) const;
  bool is_ours(const Load& load) const;
  bool may_be_its_folder(const std::string& folder, const Delivery& delivery) const;
  std::optional<Load> latest_twin(const Delivery& delivery, const std::string& hash,
                                  std::int64_t source_id);
  bool has_same_content(const Load& load, const std::string& hash) const;
  bool is_repeat_of(const Load& earlier, const std::string& hash) const;
  bool extends(const Delivery& delivery, const Load& earlier) const;

  const SessionSettings& settings_;
  bool reloads_;
  bool appends_to_file_;
  const LoadJob& job_;
  const TaskContext& context_;
  Ledger& ledger_;
  PlainDigest plain_;  // of the delivery that is being judged
  bool knows_other_folders_ = false;
  std::set<std::string> tables_;    // in lower case
  std::set<std::string> appended_;  // those of them in which a new row replaces no old one
  std::map<std::string, std::int64_t> source_ids_;

  // For the delivery in hand:
  Duplicates duplicates_ = Duplicates::name;
  std::optional<Redelivery> redelivery_;
};

}  // namespace millrace
