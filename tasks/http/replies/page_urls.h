// What a URL tells of the page that it asks for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// Each `name=value` of its query, decoded.
std::vector<std::string> query_pairs(std::string_view url);

// It has a page's number or an offset, so that what it gives changes when earlier records move.
bool asks_by_position(std::string_view url);
// Both have such a position under one name, and that of `link` is higher.
bool is_later_page(std::string_view link, std::string_view here);
// `link` has a number or token, other than a page size, that sets it apart from the first page.
bool may_be_later_page(std::string_view link, std::string_view first);

}  // namespace millrace
