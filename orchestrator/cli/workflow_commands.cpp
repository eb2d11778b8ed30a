// run, validate and schema: the commands about workflow files.
#include <ostream>

#include "orchestrator/cli/foreground.h"
#include "orchestrator/state/record_json.h"
#include "orchestrator/workflow/reference.h"
#include "orchestrator/workflow/workflow_file.h"

#include "orchestrator/cli/file_output.h"
#include "orchestrator/cli/start_values.h"

namespace millrace {
namespace {

std::optional<Duration> given_settle(const RunArguments& arguments) {
  if (arguments.settle.empty()) return std::nullopt;
  try {
    return SettingType<Duration>::parse(arguments.settle, {});
  } catch (const Error& error) {
    throw UsageError(std::string("error: --settle: ") + error.what());
  }
}

}  // namespace

int run_command(const RunArguments& arguments, const Invocation& invocation) {
  const WorkflowFile file(arguments.files[0]);
  StartValues values = start_values(arguments);
  values.settle = given_settle(arguments);
  if (arguments.watch) return watch_in_foreground([&] { return file.read(values); }, invocation);
  return run_in_foreground(file.read(values), invocation,
                           {.dry_run = arguments.dry_run ? DryRun::with_rows : DryRun::none,
                            .full_load = arguments.full_load});
}

int validate_command(const RunArguments& arguments, const Invocation& invocation) {
  const StartValues values = start_values(arguments);
  boost::json::array results;
  bool all_valid = true;
  for (const std::string& file : arguments.files) {
    std::string errors;
    try {
      const Workflow workflow = WorkflowFile(file).check(values);
      for (const std::string& warning : workflow.warnings)
        invocation.err << "warning: " << printable(warning) << '\n';
      if (!invocation.json && !invocation.quiet) invocation.out << printable(file) << ": valid\n";
    } catch (const UsageError& error) {
      errors = error.what();
      invocation.err << errors << '\n';
      all_valid = false;
    }
    results.push_back(
        {{"file", json_text(file)}, {"valid", errors.empty()}, {"errors", json_text(errors)}});
  }
  if (invocation.json) invocation.out << json_line(results);
  return all_valid ? 0 : 2;
}

int schema_command(bool markdown, const Invocation& invocation) {
  print_file(markdown ? workflow_reference_page() : workflow_json_schema(), invocation.out);
  return 0;
}

}  // namespace millrace
