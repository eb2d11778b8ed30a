// StepCounts as a part of a larger JSON text. It is apart, to keep Boost.JSON out of other headers.
#pragma once

#include <boost/json/value.hpp>

#include "tasks/rows/step_counts.h"

namespace millrace {

boost::json::object object_of(const StepCounts& counts);
StepCounts counts_of(const boost::json::value& steps);

}  // namespace millrace
