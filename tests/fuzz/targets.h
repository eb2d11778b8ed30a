// The parsers, as functions of any bytes. Each may refuse its input with a message, and must do
// nothing worse.
#pragma once

#include <map>
#include <string>

namespace millrace::testing {

// Throws std::logic_error for a wrong answer.
using FuzzTarget = void (*)(const std::string& input);

const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace millrace::testing
