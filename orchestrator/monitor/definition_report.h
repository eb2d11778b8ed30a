#pragma once

#include <boost/json/object.hpp>
#include <string>

namespace millrace {

// The workflow's file as it is now, and its schedule and deadline in words. While the file is not
// valid, nothing tells which of its values are secret, and so all three are null.
boost::json::object definition_report(const std::string& path);

}  // namespace millrace
