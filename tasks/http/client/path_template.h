// Paths such as /issues/{id}.json.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

std::vector<std::string> names_in_path(std::string_view path);

// Puts a value that is encoded already in place of {name}. Throws Error if it would lead elsewhere.
void fill_path(std::string& path, const std::string& name, const std::string& encoded_value);

}  // namespace millrace
