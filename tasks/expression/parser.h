#pragma once

#include <string_view>

#include "tasks/expression/expression.h"
#include "tasks/expression/node.h"

namespace millrace::expression {

// Throws CompileError at the first fault.
Node parse(std::string_view source, const Names& names);

}  // namespace millrace::expression
