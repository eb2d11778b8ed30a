#include "orchestrator/state/task_rows.h"

namespace millrace {

std::vector<TaskRecord> read_tasks(sqlite::Database& state, std::int64_t run,
                                   std::string_view condition) {
  std::vector<TaskRecord> tasks;
  for (auto& row = state.query("SELECT pass, pass_key, name, type, status, started_at, ended_at, "
                               "row_counts, step_counts, "
                               "files_loaded, files_duplicate, files_quarantined, error, "
                               "error_code, condition FROM tasks "
                               "WHERE run_id = ?1 AND " +
                                   std::string(condition) + " ORDER BY id",
                               run);
       row.next();) {
    tasks.push_back(
        {.pass = row.integer(0),
         .pass_key = row.text(1),
         .name = row.text(2),
         .type = row.text(3),
         .status = status_from(row.text(4)),
         .started_at = row.text(5),
         .ended_at = row.text(6),
         .rows = RowCounts::from_json(row.text(7)),
         .steps = StepCounts::from_json(row.text(8)),
         .files = {row.integer(9), row.integer(10), row.integer(11)},
         .error = row.text(12),
         .error_code = static_cast<int>(row.integer(13)),
         .condition = row.is_null(14) ? std::nullopt : std::optional(row.integer(14) != 0)});
  }
  return tasks;
}

}  // namespace millrace
