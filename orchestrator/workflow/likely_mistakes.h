// Things in a task that are valid in form, but almost never do what their author meant.
#pragma once

#include <string>
#include <vector>

#include "orchestrator/workflow/scope.h"

namespace millrace {

// Looks up in `scope` the names that a shell script reads from the environment, so that they are
// checked like those in any other setting. Returns warnings about names that it cannot reach.
std::vector<std::string> inspect_script(const std::string& script, Scope& scope);

// Throws Error if a condition compares a status with text in the wrong letter case.
void check_status_spelling(const std::string& condition);

// Throws Error if a command could not be given this parameter or variable.
void check_environment_name(const std::string& name);

}  // namespace millrace
