// What follows when a step, or the table that it writes, sets a row aside.
#pragma once

#include "tasks/readers/raw_values.h"
#include "tasks/session/plan/plan.h"

namespace millrace {

// A row for the table of rejects. Its `parent_id` is the id of the row that it stands for. It
// withholds each value that the session keeps out of its tables and files, as when it masks one.
RowBatch reject_row(const Plan& plan, const PlannedStep& step, const SessionState& state,
                    const RowLinks& links, const Fault& fault, std::span<const RawValue> values);

// Leaves the row out of the variables that it has set, so that a watermark does not pass over it.
// One that may have reached another table stays in, since the next run would double it there.
void withdraw_offers(const Plan& plan, const PlannedStep& step, const SessionState& state,
                     const RowLinks& links);

}  // namespace millrace
