#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// Lines up rows of cells. `alignment` has an 'l' or an 'r' for each column.
std::string text_table(const std::vector<std::vector<std::string>>& rows,
                       std::string_view alignment, std::string_view indent = "");

}  // namespace millrace
