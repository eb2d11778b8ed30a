#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tasks/settings/settings.h"

namespace millrace {

// Parses one YAML document. What is wrong with it goes to `diagnostics`, where `content` names what
// such a file holds.
SettingNode parse_yaml(const std::string& text, std::vector<Diagnostic>& diagnostics,
                       std::string_view content = "workflow");

}  // namespace millrace
