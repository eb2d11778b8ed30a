// What became of one delivery in one session.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tasks/interface/delivery.h"
#include "tasks/rows/effects.h"
#include "tasks/rows/row_counts.h"
#include "tasks/system/error.h"

namespace millrace {

enum class Fate {
  untouched,  // not reached, or not committed
  loaded,
  duplicate,   // the ledger has these bytes already
  bad,         // cannot be loaded as it is
  waiting,     // may still be arriving
  changed,     // was replaced, rewritten or removed while it was being read
  unreadable,  // this account may not read it, or lacks its key
};

struct LayoutChange {
  std::string path;
  std::string description;
  bool moves_values = false;
};

struct Growth {
  std::vector<LayoutChange> changes;
  RowCounts moved_rows;  // rows that new tables took over from old ones
};

// A change to keyed tables that was not made at the end of the order of loads. The tables may then
// lack rows of other deliveries, which only loading those again brings back.
struct Disturbance {
  std::int64_t removed_id = 0;   // a load whose rows were removed; or 0
  bool keys_are_gone = false;    // and some of its keys are no longer in their table
  std::int64_t inserted_id = 0;  // a load that is not the newest, and has rows that it had not
  std::int64_t released_id = 0;  // a load whose rows without lineage have yet to be swept
};

struct Outcome {
  std::shared_ptr<const Delivery> delivery;
  Fate fate = Fate::untouched;
  Fault fault;  // if bad, waiting or unreadable
  std::string hash;

  // The ledger row that has this name's rows; 0 for a duplicate of another name.
  std::int64_t file_id = 0;
  Provenance provenance;        // of that row
  std::int64_t kept_place = 0;  // if bad: the id that a replay will give it
  RowCounts rows;
  bool resumed = false;  // an earlier run of the same pass committed it
  std::string step;      // that read it
  bool is_file = true;   // false for the result of a query
  Effects effects;
  bool reused_name = false;  // the name was loaded before, with other bytes
  bool replaced = false;     // and those rows were removed

  Overwrites overwrites;
  Disturbance disturbance;
  std::vector<std::string> left_out;
  std::vector<std::string> decisions;  // how the reader took the file, where it had a choice
  Growth growth;
};

// Runs `action`. If it throws something that concerns only this delivery, says so in `outcome`.
template <typename Function>
void note_failure(Outcome& outcome, const Function& action) {
  try {
    action();
  } catch (const BadData& bad) {
    outcome.fate = Fate::bad;
    outcome.fault = bad.fault;
  } catch (const StillArriving&) {
    outcome.fate = Fate::waiting;
    outcome.fault.cause =
        "its format has no end mark, so it waits until it is `settle` old (60 s by default; "
        "--settle 0s spares that)";
  } catch (const DeliveryChanged&) {
    outcome.fate = Fate::changed;
  } catch (const DeliveryUnreadable& unreadable) {
    outcome.fate = Fate::unreadable;
    outcome.fault.cause = unreadable.what();
  }
}

}  // namespace millrace
