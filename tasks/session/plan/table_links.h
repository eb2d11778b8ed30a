// Which tables are written, and how rows point to each other. Each function throws SettingError.
#pragma once

#include "tasks/session/plan/plan.h"

namespace millrace {

// For a step that has been added. If it matches by `_parent_id`, its inputs must be kin.
void check_matched_ids(const Plan& plan, const PlannedStep& step);

// For a plan without operators: each reader's stream is a table.
void add_reader_tables(Plan& plan);

// For any other: each write_table step has a table, and so have the rejects.
void add_step_tables(Plan& plan);

}  // namespace millrace
