#include "orchestrator/cli/start_values.h"

#include "orchestrator/cli/pgp_arguments.h"
#include "tasks/system/paths.h"

namespace millrace {

StartValues start_values(const RunArguments& arguments) {
  StartValues values;
  for (const std::string& parameter : arguments.parameters) {
    const std::size_t equals = parameter.find('=');
    if (equals == std::string::npos) throw UsageError("error: -p takes NAME=VALUE");
    values.set_override(parameter.substr(0, equals), parameter.substr(equals + 1));
  }
  if (!arguments.parameter_file.empty()) {
    values.parameter_path = real_path(arguments.parameter_file);
    ParameterFile::read_text(*values.parameter_path);  // `validate` excuses only a workflow's own
  }
  values.pgp = decryption_settings(arguments.pgp);
  return values;
}

}  // namespace millrace
