#pragma once

#include <ostream>
#include <string_view>

#include "tasks/system/error.h"

namespace millrace {

// For output that people save as a file. Throws Error unless all of it was written, since the first
// part of a workflow or a layout can be a valid one.
inline void print_file(std::string_view text, std::ostream& out) {
  if (!(out << text << std::flush))
    throw Error("cannot write all of the output; is its disk full?");
}

}  // namespace millrace
