#pragma once

#include <string>
#include <string_view>

namespace millrace {

// Readers word their remedies for a workflow. This rewords one for a command that has the reading
// settings as options: "`skip_rows: 1`" becomes "--skip-rows 1".
std::string with_options_for_settings(std::string_view remedy);

}  // namespace millrace
