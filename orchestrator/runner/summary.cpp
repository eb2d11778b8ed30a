#include "orchestrator/runner/summary.h"

#include <algorithm>

#include "tasks/databases/database_setting.h"
#include "tasks/readers/input/file_kinds.h"

#include "orchestrator/staging/staging.h"

namespace millrace {

RowCounts rows_of(const TaskReport& report) {
  RowCounts rows;
  report.each_outcome([&](const Outcome& outcome) { rows.add(outcome.rows); });
  return rows;
}

FileTally tally_of(const TaskReport& report) {
  FileTally tally;
  report.each_outcome([&](const Outcome& outcome) {
    const auto one_if = [&](Fate fate) { return outcome.is_file && outcome.fate == fate ? 1 : 0; };
    tally.add({one_if(Fate::loaded), one_if(Fate::duplicate), one_if(Fate::bad)});
  });
  return tally;
}

bool Leftover::still_waits(const std::string& name, Staging& staging) const {
  const auto delivery = until_settled ? staging.peek(name) : nullptr;
  if (!delivery || stamp != delivery->stamp()) return false;
  // Whatever else is wrong with the file is for a pass to find out.
  bool waits = false;
  Outcome failure;
  note_failure(failure, [&] { waits = !delivery->settled(); });
  return waits;
}

void DatabaseSummary::add(const std::vector<TableNode>& more) {
  for (const TableNode& table : more) {
    const auto known = std::ranges::find(tables, table.name, &TableNode::name);
    (known != tables.end() ? *known : tables.emplace_back()) = table;
  }
}

void RunSummary::add(const RunSummary& child) {
  secrets.add(child.secrets);
  run.files.add(child.run.files);
  run.rows += child.run.rows;
  run.rejected += child.run.rejected;
  read_in_place.insert(read_in_place.end(), child.read_in_place.begin(), child.read_in_place.end());
  processed += child.processed;
  held_in_children += child.held_in_children + (child.held_by_quarantine ? child.held : 0);
  rejected += child.rejected;
  tolerated += child.tolerated;
  rejects_tables.insert(child.rejects_tables.begin(), child.rejects_tables.end());
  files_written.insert(files_written.end(), child.files_written.begin(), child.files_written.end());
  some_task_failed |= child.some_task_failed;
  quarantined.insert(quarantined.end(), child.quarantined.begin(), child.quarantined.end());
  untaken.insert(child.untaken.begin(), child.untaken.end());
  waiting.insert(child.waiting.begin(), child.waiting.end());
  too_young.insert(child.too_young.begin(), child.too_young.end());
  for (const auto& [path, database] : child.databases) {
    databases[path].add(database.tables);
    databases[path].rows.add(database.rows);
  }
}

void RunSummary::add(const TaskRecord& task, const TaskReport& report) {
  const auto known = std::ranges::find(tasks, task.name, &TaskTally::name);
  ++(known != tasks.end() ? *known : tasks.emplace_back(TaskTally{task.name})).ends[task.status];
  some_task_failed |= task.status == Status::failed;
  if (!report.steps.entries().empty()) steps[task.name].add(report.steps);
  rejected += report.steps.total().rejected;
  run.rejected += report.steps.total().rejected;
  if (!report.tolerates_rejects && rows_of(report).of(report.rejects_table) > 0)
    rejects_tables.insert(lower(report.rejects_table));
  if (report.tolerates_rejects) tolerated += report.steps.total().rejected;
  files_written.insert(files_written.end(), report.files_written.begin(),
                       report.files_written.end());
  if (report.tables.empty()) return;
  add_to(mapped_columns, report.mapped_columns);
  DatabaseSummary& database = databases[report.database->name];
  database.add(report.tables);
  const RowCounts rows = rows_of(report);
  database.rows.add(rows);
  run.rows += rows.total();

  report.each_outcome([&](const Outcome& outcome) {
    add_left_out(outcome);
    for (const std::string& decision : outcome.decisions) {
      if (dry_run) decisions.push_back({outcome.delivery->tag(), decision});
    }
    overwrites.add(outcome.overwrites);
    database.rows.add(outcome.growth.moved_rows);
    run.rows += outcome.growth.moved_rows.total();
    layout_changes += std::ssize(outcome.growth.changes);
    std::ranges::copy_if(outcome.growth.changes, std::back_inserter(moves),
                         &LayoutChange::moves_values);
  });
}

void RunSummary::leave_out_counted(const TaskReport& report, const TaskRecord& earlier) {
  if (report.tables.empty()) return;
  std::int64_t found = 0;
  std::int64_t found_rejected = 0;
  report.each_outcome([&](const Outcome& outcome) {
    if (!outcome.resumed) return;
    found += outcome.rows.total();
    found_rejected += outcome.effects.steps.total().rejected;
  });
  run.rows -= std::min(found, earlier.rows.total());
  run.rejected -=
      std::min({found_rejected, earlier.steps.total().rejected, report.steps.total().rejected});
}

std::vector<FileRemark> RunSummary::empty_columns() const {
  std::vector<FileRemark> remarks;
  for (const auto& [name, column] : mapped_columns) {
    if (column.has_value) continue;
    const std::string& path = column.path;
    const auto distance = [&](const std::string& other) { return edit_distance(path, other); };
    const auto nearest = std::ranges::min_element(left_out, {}, distance);
    const bool is_near = nearest != left_out.end() && distance(*nearest) <= path.size() / 3;
    remarks.push_back({name, is_near ? path + "; the nearest in the files is " + *nearest : path});
  }
  return remarks;
}

// Sessions may share the members of an archive out among them, or the sheets of a workbook. One of
// those is in no table only if each of them has left it out.
void RunSummary::add_left_out(const Outcome& outcome) {
  constexpr std::size_t kMostLeftOut = 200;
  std::set<std::string> members;
  for (const std::string& what : outcome.left_out) {
    if (what.starts_with(kMemberRemark) || what.starts_with(kSheetRemark)) {
      members.insert(what);
    } else if (left_out.size() < kMostLeftOut) {
      left_out.insert(what);
    }
  }
  const Delivery& file = *outcome.delivery;
  const bool has_parts = has_members(file.name()) || !members.empty() ||
                         format_of(unpacked_name(file.name())) == Format::excel;
  if (outcome.fate != Fate::loaded || !has_parts) return;
  const auto [unread, is_first] =
      unread_members.try_emplace(file.name() + " " + file.stamp(), members);
  if (is_first && left_out.size() < kMostLeftOut) left_out.merge(members);
  if (is_first) return;
  for (const std::string& member : unread->second) {
    if (!members.contains(member)) left_out.erase(member);
  }
}

void RunSummary::count(const Outcome& outcome, const std::string& location) {
  waiting.erase(outcome.delivery->tag());
  if (outcome.fate == Fate::duplicate) {
    ++run.files.duplicates;
  } else if (outcome.fate == Fate::bad) {
    ++run.files.quarantined;
    quarantined.push_back({outcome.delivery->tag(), outcome.fault.summary(), location,
                           location.empty() ? outcome.delivery->place() : "", outcome.fault});
  } else if (outcome.fate == Fate::loaded) {
    ++run.files.loaded;
    bytes += static_cast<std::int64_t>(outcome.delivery->size());
    const bool has_rows =
        !loaded_by_path.empty() && loaded_by_path.erase(outcome.delivery->path()) > 0;
    processed += outcome.hash.empty() && !has_rows ? 1 : 0;
    resumed += outcome.resumed ? 1 : 0;
    reused_names += outcome.reused_name ? 1 : 0;
    replaced += outcome.replaced ? 1 : 0;
  }
}

int RunSummary::exit_code() const {
  if (run.status != Status::succeeded) return 1;
  return run.files.quarantined > 0 || rejected > tolerated || has_files_behind_quarantine() ? 3 : 0;
}

FileRecord file_record(const Outcome& outcome, const std::string& location, bool moved) {
  std::string fate = "waiting";
  if (outcome.fate == Fate::loaded) fate = outcome.hash.empty() ? "processed" : "loaded";
  if (outcome.fate == Fate::duplicate) fate = "duplicate";
  if (outcome.fate == Fate::bad) fate = moved ? "quarantined" : "refused";
  return {.name = outcome.delivery->tag(),
          .fate = std::move(fate),
          .size = outcome.delivery->size(),
          .hash = outcome.hash,
          .file_id = outcome.file_id,
          .rows = outcome.rows,
          .location = location,
          .error = outcome.fault.summary(),
          .error_at = outcome.fault.at};
}

}  // namespace millrace
