#pragma once

#include <map>

#include "tasks/session/inputs/load_job.h"
#include "tasks/session/plan/planner.h"

namespace millrace {

// Grows a layout for many of a job's deliveries at once, to just what it would become if it grew
// for each in turn.
//
// Growing for one delivery costs time in proportion to the whole layout, which is read, named and
// planned again. So a feed in which every file brings something new would take quadratic time. Here
// that cost is paid once for all the deliveries in a row that only add to the layout.
class GrowthAhead {
 public:
  enum class Reach {
    one_transaction,  // as far as deliveries keep adding something, and one commit should hold
    whole_job,
  };
  struct Result {
    std::size_t deliveries = 0;                // so many in a row now fit the layout
    std::map<const Delivery*, Growth> growth;  // those of them that have changed it
  };

  // Changes the catalogue for the job's deliveries from `first` on, and stops before any that needs
  // more than additions or cannot be read. `sources` has those of the job's readers. Needs the
  // sink's transaction, and a layout that grow_for_delivery() has grown before.
  Result grow(const LoadJob& job, std::size_t first, const RowSources& sources, SessionState& state,
              Reach reach);
  // From now on grow() does nothing.
  void give_up() { tries_left_ = 0; }

 private:
  // A feed whose files keep reshaping the layout never gains, and must not keep paying for it.
  static constexpr int kFruitlessTries = 8;

  int tries_left_ = kFruitlessTries;
};

}  // namespace millrace
