#pragma once

#include <memory>

#include "tasks/transforms/engine/step.h"

namespace millrace {

std::unique_ptr<Step> make_web_service();

}  // namespace millrace
