#pragma once

#include <memory>

#include "tasks/transforms/engine/step.h"

namespace millrace {

// Writes a stream that no step reads to the table of its name.
std::unique_ptr<Transform> make_implied_write(const std::string& table);

}  // namespace millrace
