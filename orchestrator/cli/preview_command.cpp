#include <fmt/core.h>

#include <ostream>

#include "orchestrator/cli/commands.h"
#include "orchestrator/cli/start_values.h"
#include "orchestrator/cli/text_table.h"
#include "orchestrator/runner/run.h"
#include "orchestrator/state/record_json.h"
#include "tasks/session/preview.h"

namespace millrace {
namespace {

constexpr std::size_t kLongestShownValue = 60;

// `step` may be SESSION.STEP. Returns the session, and leaves the step's own name.
std::string find_session(const Workflow& workflow, std::string& step) {
  std::vector<std::pair<std::string, std::string>> found;
  std::vector<std::string> known;
  for (const TaskEntry* entry : workflow.all_tasks()) {
    for (const std::string& name : entry->task->references().steps) {
      known.push_back(name);
      if (equal_ignoring_case(step, name) || equal_ignoring_case(step, entry->name + "." + name))
        found.emplace_back(entry->name, name);
    }
  }
  if (found.empty()) {
    throw UsageError(
        fmt::format("error: no session has a step {}; {}", in_quotes(step),
                    known.empty() ? "the workflow has no session" : suggestion(step, known)));
  }
  if (found.size() > 1)
    throw UsageError(fmt::format("error: several sessions have such a step; write --step {}.{}",
                                 found[0].first, step));
  step = found[0].second;
  return found[0].first;
}

std::string preview_text(const Preview::Table& table) {
  std::vector<std::vector<std::string>> rows{table.fields};
  rows[0].emplace_back("_file");
  for (std::size_t row = 0; row < table.files.size(); ++row) {
    std::vector<std::string>& shown = rows.emplace_back();
    for (std::size_t column = 0; column < table.fields.size(); ++column) {
      const Cell cell = table.rows.cell(row, column);
      const std::string text = cell.is_null() ? "\\N" : cell_text(cell);
      shown.push_back(std::string(cut(text, kLongestShownValue)) +
                      (text.size() > kLongestShownValue ? "..." : ""));
    }
    shown.push_back(table.files[row]);
  }
  return fmt::format("{}: {}\n{}", printable(table.name), counted(std::ssize(table.files), "row"),
                     text_table(rows, std::string(rows[0].size(), 'l'), "  "));
}

// Values are strings, so that no digit is lost.
boost::json::array preview_json(const Preview::Table& table) {
  boost::json::array rows;
  for (std::size_t row = 0; row < table.files.size(); ++row) {
    boost::json::object& object = rows.emplace_back(boost::json::object()).as_object();
    for (std::size_t column = 0; column < table.fields.size(); ++column) {
      const Cell cell = table.rows.cell(row, column);
      const std::string& field = table.fields[column];
      object[field] = cell.is_null() ? boost::json::value() : boost::json::value(cell_text(cell));
    }
    object["_file"] = table.files[row];
  }
  return rows;
}

}  // namespace

int preview_command(const RunArguments& arguments, const Invocation& invocation) {
  Workflow workflow = WorkflowFile(arguments.files[0]).read(start_values(arguments));
  if (workflow.staging) {
    workflow.staging->keep = true;
    workflow.staging->min_files = {};
    workflow.staging->strict = false;  // no file loads, so the first would hold all others back
    workflow.staging->settle = {};     // nothing is stored, so half of a file does no harm
  }
  Preview preview{arguments.step, static_cast<std::size_t>(arguments.rows)};
  const std::string session = find_session(workflow, preview.step);
  const Home home(invocation.disk, invocation.home);
  RunBoard board;
  RunOptions options{.environment = {home}, .dry_run = true, .preview = &preview};
  options.choice.task = session;
  const RunSummary summary = run_workflow(
      workflow, options,
      *board.claim(RunBoard::key_of(workflow.folder(), workflow.name()), invocation.stop));
  if (!summary.run.error.empty()) throw Error(summary.run.error);
  invocation.stop.check();

  for (const auto& [name, reason] : summary.waiting)
    preview.remarks.push_back(fmt::format("{}: {}", name, reason));
  if (preview.tables.empty() && preview.remarks.empty())
    preview.remarks.emplace_back("no file is ready to be read");
  for (const std::string& remark : preview.remarks)
    invocation.err << "warning: " << printable(summary.secrets.hide(remark)) << '\n';
  std::vector<std::string> texts;
  boost::json::object tables;
  for (const Preview::Table& table : preview.tables) {
    texts.push_back(preview_text(table));
    tables[table.name] = preview_json(table);
  }
  invocation.out << summary.secrets.hide(invocation.json ? json_line(tables) : join(texts, "\n"));
  return 0;
}

}  // namespace millrace
