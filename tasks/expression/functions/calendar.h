// The half of TRUNC that takes a date.
#pragma once

#include "tasks/expression/function.h"

namespace millrace::expression {

void check_truncate_date(Node& node);
Value truncate_date(const Call& call);

}  // namespace millrace::expression
