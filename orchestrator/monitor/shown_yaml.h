#pragma once

#include <string>

#include "orchestrator/workflow/workflow.h"

namespace millrace {

// A workflow's file as it is written, with stars for every value that may be secret. Nothing is
// substituted, and each line keeps its number. `root` and `workflow` must have been read from
// `text`.
std::string shown_yaml(const std::string& text, const SettingNode& root, const Workflow& workflow);

}  // namespace millrace
