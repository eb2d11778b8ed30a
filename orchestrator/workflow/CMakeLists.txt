millrace_library(workflow
  PUBLIC millrace_core millrace_staging
  PRIVATE millrace_session yaml-cpp Boost::json)
