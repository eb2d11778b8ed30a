// How the headers of a CSV file become names. Letter case and stray spaces never matter.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// The same for " Order ID", "order_id" and "OrderID".
std::string header_key(std::string_view header);

// The index of the header that `wanted` means; -1 if there is none, and -2 if there are several.
int find_header(std::span<const std::string> headers, std::string_view wanted);

// A distinct column name for each header: "Order ID" gives order_id.
std::vector<std::string> column_names(std::span<const std::string> headers);

}  // namespace millrace
