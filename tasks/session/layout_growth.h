// Lets automatic layouts grow to fit deliveries. Calls need the sink's transaction.
#pragma once

#include <map>

#include "tasks/session/inputs/session_inputs.h"
#include "tasks/session/pipeline/pipeline.h"
#include "tasks/session/plan/planner.h"

namespace millrace {

// Those of `tables` that are new since `before`, or that a layout's growth has changed.
std::vector<TableSpec> changed_tables(std::vector<TableSpec> tables,
                                      const std::vector<TableSpec>& before);

// Changes the catalogue so that the next source fits the delivery of `outcome`, and says there what
// has changed. If it cannot, `outcome` gets the reason, and the catalogue must be rolled back.
// `sources` has those of the job's readers that are to grow it.
void grow_for_delivery(const LoadJob& job, const RowSources& sources, SessionState& state,
                       Outcome& outcome);

// Steps keep state from file to file, which a new plan would lose. So where a session has steps,
// its layouts grow for all deliveries before the first is loaded.
struct LayoutSurvey {
  // Adds the deliveries that cannot be read to `known`.
  LayoutSurvey(const Plan& declared, const JobsByReader& jobs, SessionState& state,
               Foreknowledge& known);

  RowSources sources_before;
  RowSources sources;
  std::map<const Delivery*, Growth> growth;  // empty only if no delivery could be read
  std::vector<PathEntry> paths;              // the catalogue afterwards
};

// Drift rearranges a layout's own tables, but not those that steps have written. Throws Error if
// the earlier rows of one of those would mean something else than its later ones.
void refuse_outdated_tables(const Plan& before, const Plan& after, const SessionState& state);

}  // namespace millrace
