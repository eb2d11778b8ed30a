// `millrace verify`, for the command line and the monitor. It is no run, and leaves no record.
#pragma once

#include <boost/json/object.hpp>

#include "orchestrator/deliveries/verification.h"

namespace millrace {

// Throws UsageError if the workflow loads no staged files, and Error if it is stopped or cannot
// read them. Secrets are hidden in the result and in the errors.
Verification verify_workflow(const Workflow& workflow, const Home& home, Log::Console console,
                             const StopFlag& stop, Progress& progress);

int exit_code_of(const Verification& result);
boost::json::object verification_json(const Verification& result);

}  // namespace millrace
