millrace_library(state PUBLIC millrace_core Boost::json PRIVATE millrace_targets)
