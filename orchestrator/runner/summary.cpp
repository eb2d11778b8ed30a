#include "orchestrator/runner/summary.h"

#include <algorithm>

namespace millrace {

RowCounts rows_of(const TaskReport& report) {
  RowCounts rows;
  for (const auto* outcomes : {&report.pass_files, &report.other_files}) {
    for (const Outcome& outcome : *outcomes) rows.add(outcome.rows);
  }
  return rows;
}

void RunSummary::add(const TaskReport& report) {
  if (report.tables.empty()) return;
  DatabaseSummary& database = databases[report.database];
  for (const TableNode& table : report.tables) {
    const auto known = std::ranges::find(database.tables, table.name, &TableNode::name);
    (known != database.tables.end() ? *known : database.tables.emplace_back()) = table;
  }
  const RowCounts rows = rows_of(report);
  database.rows.add(rows);
  run.rows += rows.total();

  constexpr std::size_t kMostLeftOut = 200;
  for (const auto* outcomes : {&report.pass_files, &report.other_files}) {
    for (const Outcome& outcome : *outcomes) {
      if (left_out.size() < kMostLeftOut) {
        left_out.insert(outcome.left_out.begin(), outcome.left_out.end());
      }
      repeated_keys.add(outcome.repeated_keys);
      database.rows.add(outcome.growth.moved_rows);
      run.rows += outcome.growth.moved_rows.total();
      layout_changes += std::ssize(outcome.growth.changes);
      std::ranges::copy_if(outcome.growth.changes, std::back_inserter(moves),
                           &LayoutChange::moves_values);
    }
  }
}

void RunSummary::count(const Outcome& outcome, const std::string& location) {
  waiting.erase(outcome.delivery->tag());
  if (outcome.fate == Fate::duplicate) {
    ++run.files.duplicates;
  } else if (outcome.fate == Fate::bad) {
    ++run.files.quarantined;
    quarantined.push_back({outcome.delivery->tag(), outcome.fault.summary(), location});
  } else if (outcome.fate == Fate::loaded) {
    ++run.files.loaded;
    bytes += static_cast<std::int64_t>(outcome.delivery->size());
    resumed += outcome.resumed ? 1 : 0;
    reused_names += outcome.reused_name ? 1 : 0;
    replaced += outcome.replaced ? 1 : 0;
  }
}

int RunSummary::exit_code() const {
  if (run.status != Status::succeeded) return 1;
  return run.files.quarantined > 0 || (held > 0 && held_by_quarantine) ? 3 : 0;
}

FileRecord file_record(const Outcome& outcome, const std::string& location, bool moved) {
  std::string fate = "waiting";
  if (outcome.fate == Fate::loaded) fate = "loaded";
  if (outcome.fate == Fate::duplicate) fate = "duplicate";
  if (outcome.fate == Fate::bad) fate = moved ? "quarantined" : "refused";
  return {.name = outcome.delivery->tag(),
          .fate = std::move(fate),
          .size = outcome.delivery->size(),
          .hash = outcome.hash,
          .file_id = outcome.file_id,
          .rows = outcome.rows,
          .location = location,
          .error = outcome.fault.summary()};
}

}  // namespace millrace
