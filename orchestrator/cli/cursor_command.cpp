#include <fmt/core.h>

#include <ostream>

#include "orchestrator/cli/start_values.h"
#include "orchestrator/cli/text_table.h"
#include "orchestrator/state/record_json.h"
#include "tasks/core/paths.h"
#include "tasks/http/rest/cursor.h"
#include "tasks/targets/target_pool.h"

namespace millrace {
namespace {

// The file is a workflow, or the database itself.
std::set<std::string> databases_of(const RunArguments& arguments, Disk& disk) {
  const std::string& file = arguments.files[0];
  std::set<std::string> databases;
  if (!ends_with_ignoring_case(file, ".yaml") && !ends_with_ignoring_case(file, ".yml")) {
    databases.insert(real_path(file));
  } else {
    const Workflow workflow = WorkflowFile(file).check(start_values(arguments));
    for (const TaskEntry* entry : workflow.all_tasks()) {
      if (entry->task->is_session()) databases.insert(entry->task->references().files[0]);
    }
  }
  const std::string named = databases.empty() ? file : shown_path(*databases.begin());
  std::erase_if(databases, [&](const std::string& path) { return !disk.stat(path); });
  if (databases.empty())
    throw UsageError(fmt::format(
        "error: there is no database {}; name it in place of the workflow, or give -p as for a run",
        printable(named)));
  return databases;
}

void rewind(SavedCursor& saved, const std::string& value, const std::string& table,
            Ledger& ledger) {
  try {
    saved.rewind(value == "none" ? "" : value);
  } catch (const Error& error) {
    throw UsageError(fmt::format("error: {}", error.what()));
  }
  saved.save(ledger, table);
}

}  // namespace

int cursor_command(const RunArguments& arguments, const CursorArguments& cursor,
                   const Invocation& invocation) {
  const bool sets = cursor.action == "set";
  if (sets == cursor.value.empty())
    throw UsageError("error: write `cursor show FILE [TABLE]` or `cursor set FILE TABLE VALUE`");
  TargetPool targets(invocation.stop, sets ? TargetPool::Mode::real : TargetPool::Mode::rehearsal);
  std::vector<std::vector<std::string>> rows{{"TABLE", "CURSOR", "LAST LOAD", "LAST FULL LOAD"}};
  boost::json::array list;
  std::vector<std::string> known;
  for (const std::string& database : databases_of(arguments, invocation.disk)) {
    const auto target = targets.open(database);
    target->begin(invocation.stop);
    for (auto [table, saved] : SavedCursor::all_in(target->ledger())) {
      known.push_back(table);
      if (!cursor.table.empty() && !equal_ignoring_case(cursor.table, table)) continue;
      if (sets) rewind(saved, cursor.value, table, target->ledger());
      rows.push_back({table, saved.value.empty() ? "none" : saved.value, saved.loaded_at,
                      saved.full_load_at.empty() ? "never" : saved.full_load_at});
      list.push_back({{"database", json_text(database)},
                      {"table", table},
                      {"cursor", json_text(saved.value)},
                      {"loaded_at", saved.loaded_at},
                      {"full_load_at", json_text(saved.full_load_at)}});
    }
    target->commit();
  }
  if (list.empty() && !cursor.table.empty()) {
    throw UsageError(fmt::format(
        "error: the table {} has no cursor; {}", in_quotes(cursor.table),
        known.empty() ? "no read_rest step has loaded here" : suggestion(cursor.table, known)));
  }
  invocation.out << (invocation.json ? json_line(list) : text_table(rows, "llll"));
  return 0;
}

}  // namespace millrace
