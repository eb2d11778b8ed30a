// Says in a user's words why a file is not JSON.
#pragma once

#include <boost/system/error_code.hpp>
#include <string_view>

#include "tasks/system/error.h"

namespace millrace {

// Throws Malformed or OverLimit for Boost.JSON's `error`. `behind` and `ahead` are the text on each
// side of where it stopped: a few words at least, unless the file ends there.
[[noreturn]] void refuse_json(const boost::system::error_code& error, std::string_view behind,
                              std::string_view ahead, Position at);

// Throws Malformed for the text `ahead`, which follows a whole value on its line.
[[noreturn]] void refuse_same_line(std::string_view ahead, Position at);

// Throws Malformed for a file that ends inside a value, or before the first.
[[noreturn]] void refuse_early_end(bool has_text, Position at);

}  // namespace millrace
