#pragma once

#include <boost/json/object.hpp>

#include "orchestrator/runner/summary.h"

namespace millrace {

// The closing summary of a run, for a program. Its secrets are hidden.
boost::json::object summary_json(const RunSummary& summary);

}  // namespace millrace
