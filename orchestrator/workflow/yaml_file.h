#pragma once

#include <string>
#include <vector>

#include "tasks/settings/yaml.h"

namespace millrace {

// Each diagnostic as "file:line:column: error: ...", with its line of `text` and a caret. Secrets
// are hidden.
std::string render_diagnostics(const std::string& file, std::string_view text,
                               std::vector<Diagnostic> diagnostics);

}  // namespace millrace
