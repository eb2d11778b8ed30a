#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// `text` as one value of a workflow file, in quotes where YAML or ${} would read it otherwise.
std::string yaml_text(std::string_view text);

// For a setting that takes one value or a list of them.
std::string yaml_texts(const std::vector<std::string>& texts);

}  // namespace millrace
