// run, validate and schema: the commands about workflow files.
#include <ostream>

#include "orchestrator/cli/foreground.h"
#include "orchestrator/cli/record_json.h"
#include "orchestrator/workflow/reference.h"

namespace millrace {
namespace {

std::map<std::string, std::string> overrides_in(const RunArguments& arguments) {
  std::map<std::string, std::string> overrides;
  for (const std::string& parameter : arguments.parameters) {
    const std::size_t equals = parameter.find('=');
    if (equals == std::string::npos) throw UsageError("error: -p takes NAME=VALUE");
    overrides[parameter.substr(0, equals)] = parameter.substr(equals + 1);
  }
  return overrides;
}

}  // namespace

int run_command(const RunArguments& arguments, const Invocation& invocation) {
  return run_in_foreground(read_workflow(arguments.files[0], overrides_in(arguments)), invocation,
                           false);
}

int validate_command(const RunArguments& arguments, const Invocation& invocation) {
  const auto overrides = overrides_in(arguments);
  boost::json::array results;
  bool all_valid = true;
  for (const std::string& file : arguments.files) {
    std::string errors;
    try {
      read_workflow(file, overrides);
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
  invocation.out << (markdown ? workflow_reference_page() : workflow_json_schema());
  return 0;
}

}  // namespace millrace
