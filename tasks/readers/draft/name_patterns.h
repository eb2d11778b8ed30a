#pragma once

#include <set>
#include <string>
#include <vector>

namespace millrace {

// Patterns that take each of `wanted` and none of `unwanted`, and as many later names as they can:
// `*.csv`, else `sales_*.csv` for sales_20260105.csv, else the name itself.
std::vector<std::string> name_patterns(const std::set<std::string>& wanted,
                                       const std::set<std::string>& unwanted);

}  // namespace millrace
