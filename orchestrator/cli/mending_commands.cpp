// replay, unload, verify, rebuild and prune: the commands about files that have left staging.
#include <fmt/core.h>

#include <ostream>

#include "orchestrator/cli/foreground.h"
#include "orchestrator/cli/load_workflow.h"
#include "orchestrator/cli/progress_line.h"
#include "orchestrator/cli/start_values.h"
#include "orchestrator/runner/verify.h"
#include "orchestrator/state/record_json.h"

namespace millrace {
namespace {

Workflow workflow_of_feed(RunArguments arguments, LoadArguments load, Disk& disk) {
  load.staging = arguments.files[0];
  if (!load.into.empty()) {
    if (!arguments.parameters.empty() || !arguments.parameter_file.empty())
      throw UsageError("error: parameters are for a workflow; with --into, leave them out");
    return load_workflow(load, disk);
  }
  if (disk.stat(load.staging).value_or(FileInfo()).type == FileType::folder)
    throw UsageError(
        "error: with a staging folder, give --into and the other options of its `millrace load`");
  if (!load.given_option.empty()) {
    throw UsageError(fmt::format(
        "error: {} is for a staging folder with --into; a workflow has its settings in its file",
        load.given_option));
  }
  arguments.pgp = load.pgp;
  return WorkflowFile(load.staging).read_for_past_deliveries(start_values(arguments));
}

std::string verification_text(const Workflow& workflow, const Verification& result, bool is_quiet) {
  std::string text;
  for (const Disagreement& each : result.disagreements) {
    const std::string id = each.file_id != 0 ? fmt::format(" (_file_id {})", each.file_id) : "";
    text += printable(fmt::format("{}{}: {}. {}", each.name, id, each.problem, each.remedy)) + "\n";
  }
  if (is_quiet) return text;
  text += fmt::format("{}: {} and {} checked: {}\n", printable(workflow.name()),
                      counted(result.files, "file"), counted(result.rows, "row"),
                      text.empty() ? "the ledger, the tables and the archive agree"
                                   : counted(std::ssize(result.disagreements), "disagreement"));
  if (result.pruned > 0)
    text += fmt::format("Pruned, so that only the database has their rows: {}\n",
                        counted(result.pruned, "file"));
  const auto add_uncounted = [&](const std::set<std::string>& tables, std::string_view why) {
    if (tables.empty()) return;
    text += fmt::format("Not counted, since {}: {}\n", why,
                        printable(join({tables.begin(), tables.end()}, ", ")));
  };
  add_uncounted(result.uncounted_tables, "the workflow removes rows from them");
  add_uncounted(result.tables_without_lineage,
                "neither lineage nor a key tells whose their rows are");
  return text;
}

}  // namespace

int mend_command(const RunArguments& arguments, const LoadArguments& load, const FileChoice& choice,
                 const Invocation& invocation) {
  const Workflow workflow = workflow_of_feed(arguments, load, invocation.disk);
  choice.check(workflow);
  return run_in_foreground(workflow, invocation,
                           {.trigger = trigger_of(choice),
                            .dry_run = arguments.dry_run ? DryRun::with_rows : DryRun::none,
                            .files = choice});
}

int verify_command(const RunArguments& arguments, const LoadArguments& load,
                   const Invocation& invocation) {
  const Workflow workflow = workflow_of_feed(arguments, load, invocation.disk);
  Progress progress;
  std::optional<ProgressLine> line;
  if (invocation.on_terminal && !invocation.quiet) line.emplace(progress);
  const Verification result = verify_workflow(workflow, Home(invocation.disk, invocation.home),
                                              console_for(invocation), invocation.stop, progress);
  line.reset();
  invocation.out << (invocation.json ? json_line(verification_json(result))
                                     : verification_text(workflow, result, invocation.quiet));
  return exit_code_of(result);
}

}  // namespace millrace
