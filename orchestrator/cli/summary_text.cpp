#include "orchestrator/cli/summary_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "orchestrator/cli/text_table.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

constexpr std::size_t kMostLines = 20;

using Rows = std::vector<std::vector<std::string>>;

void add_branch(const DatabaseSummary& database, const std::vector<TableNode>& tables,
                const TableNode& table, const std::string& lead, const std::string& stem,
                Rows& rows) {
  const std::int64_t count = database.rows.of(table.name);
  rows.push_back({lead + table.name, grouped(count), count == 1 ? "row" : "rows"});
  std::vector<const TableNode*> children;
  for (const TableNode& other : tables) {
    if (other.parent == table.name) children.push_back(&other);
  }
  for (const TableNode* child : children) {
    const bool last = child == children.back();
    add_branch(database, tables, *child, stem + (last ? "└─ " : "├─ "),
               stem + (last ? "   " : "│  "), rows);
  }
}

// A table whose ancestors lead back to itself, as in a recursive feed, is shown at the top.
std::vector<TableNode> without_circles(std::vector<TableNode> tables) {
  for (TableNode& table : tables) {
    const TableNode* above = &table;
    for (std::size_t step = 0; step < tables.size() && above != nullptr; ++step) {
      const auto parent = std::ranges::find(tables, above->parent, &TableNode::name);
      above = parent != tables.end() ? &*parent : nullptr;
      if (above == &table) table.parent.clear();
    }
  }
  return tables;
}

std::string table_tree(const DatabaseSummary& database) {
  const std::vector<TableNode> tables = without_circles(database.tables);
  Rows rows;
  for (const TableNode& table : tables) {
    if (!table.parent.empty()) continue;
    Rows branch;
    add_branch(database, tables, table, "", "", branch);
    // Another feed's tables in the same database are not this run's news.
    const bool idle = std::ranges::all_of(branch, [](const auto& row) { return row[1] == "0"; });
    if (!idle || database.rows.total() == 0) rows.insert(rows.end(), branch.begin(), branch.end());
  }
  return text_table(rows, "lrl", "  ");
}

std::string section(std::string_view title, const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string text = fmt::format("\n{}:\n", title);
  for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) {
    text += "  " + printable(lines[i]) + "\n";
  }
  if (lines.size() > kMostLines) {
    text += fmt::format("  and {} more; --json lists them\n", lines.size() - kMostLines);
  }
  return text;
}

std::vector<std::string> lines_of(const std::vector<FileRemark>& remarks) {
  std::vector<std::string> lines;
  lines.reserve(remarks.size());
  for (const FileRemark& remark : remarks) lines.push_back(remark.name + ": " + remark.reason);
  return lines;
}

std::vector<std::string> lines_of(const RowCounts& counts) {
  std::vector<std::string> lines;
  for (const auto& entry : counts.entries())
    lines.push_back(entry.table + ": " + counted(entry.rows, "row"));
  return lines;
}

std::string headline(const RunSummary& summary) {
  const RunRecord& run = summary.run;
  std::vector<std::string> parts;
  const auto mention = [&](std::int64_t count, const std::string& text) {
    if (count > 0) parts.push_back(text);
  };
  const std::int64_t loaded = run.files.loaded - summary.processed;
  mention(loaded > 0 || (summary.has_loop && summary.processed == 0) ? 1 : 0,
          counted(loaded, "file") + (summary.dry_run ? " would load" : " loaded"));
  mention(summary.unloaded_files, counted(summary.unloaded_files, "file") +
                                      (summary.dry_run ? " would be unloaded" : " unloaded"));
  mention(std::ssize(summary.pruned) + (run.trigger == Trigger::prune ? 1 : 0),
          fmt::format("{} of {} {}pruned", counted(std::ssize(summary.pruned), "file"),
                      counted(summary.pruned_bytes, "byte"), summary.dry_run ? "would be " : ""));
  mention(summary.processed, counted(summary.processed, "file") + " processed");
  mention(summary.resumed, grouped(summary.resumed) + " of them by the run before");
  mention(summary.reused_names, counted(summary.reused_names, "reused name"));
  mention(summary.replaced, grouped(summary.replaced) + " in place of earlier rows");
  mention(run.files.duplicates, counted(run.files.duplicates, "duplicate") + " skipped");
  mention(run.files.quarantined,
          grouped(run.files.quarantined) + (summary.moves_files ? " quarantined" : " refused"));
  mention(summary.rejected, counted(summary.rejected, "row") + " rejected");
  std::int64_t warned = 0;
  for (const auto& [session, steps] : summary.steps) warned += steps.total().adjustments.warned;
  mention(warned, counted(warned, "warning") + " from checks");
  mention(std::ssize(summary.waiting), grouped(std::ssize(summary.waiting)) + " waiting");
  mention(std::ssize(summary.untaken),
          grouped(std::ssize(summary.untaken)) + " that no step takes");
  mention(summary.held,
          fmt::format("{} held behind {}", grouped(summary.held), summary.held_behind));
  mention(summary.held_in_children, fmt::format("{} held behind a child workflow's quarantine",
                                                grouped(summary.held_in_children)));

  const std::string title = summary.dry_run
                                ? "Dry run, nothing was changed"
                                : fmt::format("{}, run {}, {} in {:.2f} s", run.workflow, run.id,
                                              word_for(run.status), summary.seconds);
  return printable(parts.empty() ? title : title + ": " + join(parts, ", ")) + "\n";
}

// With one task, the headline says it all.
std::string task_list(const std::vector<TaskTally>& tasks) {
  if (tasks.size() < 2) return "";
  Rows rows;
  for (const TaskTally& task : tasks) {
    std::vector<std::string> ends;
    for (const auto& [status, times] : task.ends) {
      ends.push_back(std::string(word_for(status)) +
                     (times > 1 ? " " + counted(times, "time") : ""));
    }
    rows.push_back({task.name, join(ends, ", ")});
  }
  return "\nTasks:\n" + text_table(rows, "ll", "  ");
}

// Only for a session that does more than read. A column without any rows is left out.
std::string step_table(const std::string& session, const StepCounts& steps) {
  if (std::ranges::count(steps.entries(), StepCount::Role::source, &StepCount::role) ==
      std::ssize(steps.entries()))
    return "";
  Rows rows{{"step"}};
  for (const StepCount& count : steps.entries()) rows.push_back({count.step});
  for (const StepCounter& counter : kStepCounters) {
    if (steps.total().*counter.member == 0 && counter.name != "in" && counter.name != "out")
      continue;
    rows[0].emplace_back(counter.name);
    for (std::size_t i = 1; i < rows.size(); ++i)
      rows[i].push_back(grouped(steps.entries()[i - 1].*counter.member));
  }
  for (const AdjustmentCounter& counter : kAdjustmentCounters) {
    if (steps.total().adjustments.*counter.member == 0) continue;
    rows[0].emplace_back(counter.name);
    for (std::size_t i = 1; i < rows.size(); ++i)
      rows[i].push_back(grouped(steps.entries()[i - 1].adjustments.*counter.member));
  }
  const std::string alignments = "l" + std::string(rows[0].size() - 1, 'r');
  return fmt::format("\nRows in {}:\n{}", printable(session), text_table(rows, alignments, "  "));
}

std::string changes_text(const std::vector<RowChanges>& all) {
  Rows rows{{"table", "added", "changed", "removed"}};
  std::string examples;
  for (const RowChanges& changes : all) {
    const bool has_namesake = std::ranges::count(all, changes.table, &RowChanges::table) > 1;
    const std::string name =
        has_namesake ? changes.table + " in " + shown_path(changes.database) : changes.table;
    rows.push_back(
        {name, grouped(changes.added), grouped(changes.changed), grouped(changes.removed)});
    examples += section("For example, in " + printable(name), changes.examples);
  }
  if (all.empty()) return "\nNo row would change.\n";
  return "\nRows that would change:\n" + text_table(rows, "lrrr", "  ") + examples;
}

}  // namespace

std::string summary_text(const RunSummary& summary) {
  std::string text = headline(summary) + task_list(summary.tasks);
  for (const auto& [session, steps] : summary.steps) text += step_table(session, steps);
  for (const auto& [path, database] : summary.databases) {
    if (!summary.row_changes)
      text += fmt::format("\n{}\n{}", printable(shown_path(path)), table_tree(database));
  }
  if (summary.row_changes && summary.run.trigger != Trigger::prune)
    text += changes_text(*summary.row_changes);
  text += section("Not run, so whatever they would change is not counted", summary.tasks_left_out);

  std::vector<std::string> lines;
  std::ranges::transform(summary.files_written, std::back_inserter(lines), shown_path);
  text += section(summary.dry_run ? "Would be written" : "Written", std::exchange(lines, {}));
  std::ranges::transform(summary.pruned, std::back_inserter(lines), shown_path);
  text += section(summary.dry_run ? "Would be pruned" : "Pruned", std::exchange(lines, {}));
  text += section("Not pruned", lines_of(summary.unpruned));
  for (const LayoutChange& move : summary.moves)
    lines.push_back(move.path + " " + move.description);
  text += section("Tables changed shape", lines);
  text += section("Read as", lines_of(summary.decisions));
  text +=
      section("In the files but in no table", {summary.left_out.begin(), summary.left_out.end()});
  text += section("No row has a value for", lines_of(summary.empty_columns()));
  text += section("Left as a later file wrote them", lines_of(summary.overwrites.withheld));
  text += section("Given up, so that they count as unloaded", summary.given_up);
  text += section("Removed", lines_of(summary.unloaded));
  text += section("Updated by key, with their children replaced",
                  lines_of(summary.overwrites.of_earlier_files));
  text +=
      section("Removed, since the source no longer has them", lines_of(summary.overwrites.removed));
  text += section("Overwritten by a later row of the same file with the same key",
                  lines_of(summary.overwrites.of_same_file));
  text +=
      section(summary.moves_files ? "Quarantined, each beside a note NAME.error.txt" : "Refused",
              lines_of(summary.quarantined));
  lines.clear();
  for (const auto& [name, reason] : summary.waiting)
    lines.push_back(fmt::format("{}: {}", name, reason));
  text += section("Waiting", lines);
  text += section("Left alone", lines_of(summary.ignored));

  if (summary.held > 0 && summary.held_by_quarantine) {
    text += fmt::format("\nTo go on, deliver a mended {}, or remove it from the quarantine.\n",
                        printable(summary.held_behind));
  }
  if (summary.run.status != Status::succeeded && summary.moves_files) {
    text += summary.run.status == Status::failed
                ? "\nNothing was lost. Mend what the error names, and the next run carries on from "
                  "here.\n"
                : "\nNothing was lost. Running again carries on from here.\n";
  }
  return summary.secrets.hide(text);
}

}  // namespace millrace
