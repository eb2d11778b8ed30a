// What a header is, and how it becomes a name.
//
// A header is its text, apart from letter case, spacing and what only separates words: `_`,
// brackets, quotes, stops, and a dash or slash between two words. Signs and marks count.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// The same for " Order ID", "order_id" and "OrderID", but not for "Order" and "Order #".
std::string header_key(std::string_view header);

// The index of the header that `wanted` means; -1 if there is none, and -2 if there are several.
// `wanted` is a header, or the name that column_name() gives one.
int find_header(std::span<const std::string> headers, std::string_view wanted);

// The header without the signs that cannot change what its values mean, such as the # of "Order #"
// and the * of "Name*". A plus, a minus or a vowel sign stays.
std::string without_ornaments(std::string_view header);

// "Order ID" gives order_id, and "Amount (-)" amount_minus. Empty if the header says nothing.
std::string column_name(std::string_view header);

// The header's words in lower case, joined by `_`, with or without the signs among them.
std::string spelled_words(std::string_view header, bool keeps_signs);

// Names each empty one by its place, and gives a number to each that comes again.
void number_repeated(std::vector<std::string>& names);
// A distinct column name for each header. A name that comes again gets a number.
std::vector<std::string> column_names(std::span<const std::string> headers);

}  // namespace millrace
