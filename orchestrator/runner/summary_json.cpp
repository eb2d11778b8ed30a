#include "orchestrator/runner/summary_json.h"

#include <boost/json/parse.hpp>

#include "orchestrator/state/record_json.h"

namespace millrace {

namespace json = boost::json;

namespace {

void add_dry_findings(const RunSummary& summary, json::object& result) {
  json::array tables;
  for (const RowChanges& changes : summary.row_changes.value_or(std::vector<RowChanges>())) {
    json::array examples;
    for (const std::string& example : changes.examples)
      examples.push_back(json_text(summary.secrets.hide(example)));
    tables.push_back({{"database", json_text(summary.secrets.hide(changes.database))},
                      {"table", json_text(changes.table)},
                      {"added", changes.added},
                      {"changed", changes.changed},
                      {"removed", changes.removed},
                      {"examples", std::move(examples)}});
  }
  result["changes"] = std::move(tables);
  json::array& tasks = result["not_run"].emplace_array();
  for (const std::string& task : summary.tasks_left_out) tasks.push_back(json_text(task));
}

}  // namespace

json::object summary_json(const RunSummary& summary) {
  const auto shown = [&](std::string_view text) { return json_text(summary.secrets.hide(text)); };
  const auto remarks = [&](const std::vector<FileRemark>& files) {
    json::array list;
    for (const FileRemark& file : files) {
      list.push_back({{"name", json_text(file.name)},
                      {"reason", shown(file.reason)},
                      {"location", shown(file.location)}});
    }
    return list;
  };

  json::object result = to_json(summary.run);
  result["exit_code"] = summary.exit_code();
  result["seconds"] = summary.seconds;
  result["dry_run"] = summary.dry_run;
  result["bytes"] = summary.bytes;
  json::object& files = result["files"].as_object();
  files["resumed"] = summary.resumed;
  files["reused_names"] = summary.reused_names;
  files["replaced"] = summary.replaced;
  files["waiting"] = summary.waiting.size();
  files["held"] = summary.held;
  files["unloaded"] = summary.unloaded_files;

  json::object tasks;
  for (const TaskTally& task : summary.tasks) {
    json::object ends;
    for (const auto& [status, times] : task.ends) ends[word_for(status)] = times;
    tasks[as_utf8(task.name)] = std::move(ends);
  }
  result["tasks"] = std::move(tasks);
  json::object& steps = result["steps"].emplace_object();
  for (const auto& [session, counts] : summary.steps)
    steps[as_utf8(session)] = json::parse(counts.to_json());
  result["rejected"] = summary.rejected;
  json::array& written = result["written"].emplace_array();
  for (const std::string& path : summary.files_written) written.push_back(shown(path));

  json::array tables;
  for (const auto& [path, database] : summary.databases) {
    for (const TableNode& table : database.tables) {
      tables.push_back({{"database", shown(path)},
                        {"name", table.name},
                        {"parent", json_text(table.parent)},
                        {"rows", database.rows.of(table.name)},
                        {"repeated_keys", summary.overwrites.of_same_file.of(table.name)},
                        {"withheld", summary.overwrites.withheld.of(table.name)},
                        {"removed", summary.overwrites.removed.of(table.name)},
                        {"updated", summary.overwrites.of_earlier_files.of(table.name)}});
    }
  }
  result["tables"] = std::move(tables);
  result["unloaded"] = to_json(summary.unloaded);
  json::array& given_up = result["given_up"].emplace_array();
  for (const std::string& name : summary.given_up) given_up.push_back(json_text(name));
  result["layout_changes"] = summary.layout_changes;
  json::array left_out;
  for (const std::string& path : summary.left_out) left_out.push_back(shown(path));
  result["left_out"] = std::move(left_out);
  result["empty_columns"] = remarks(summary.empty_columns());
  if (summary.dry_run) result["read_as"] = remarks(summary.decisions);
  json::array& pruned = result["pruned"].emplace_array();
  for (const std::string& place : summary.pruned) pruned.push_back(shown(place));
  result["not_pruned"] = remarks(summary.unpruned);
  if (summary.row_changes) add_dry_findings(summary, result);

  std::vector<FileRemark> waiting;
  for (const auto& [name, reason] : summary.waiting) waiting.push_back({name, reason});
  result["quarantined"] = remarks(summary.quarantined);
  result["waiting"] = remarks(waiting);
  result["left_alone"] = remarks(summary.ignored);
  return result;
}

}  // namespace millrace
