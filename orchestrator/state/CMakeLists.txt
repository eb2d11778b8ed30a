millrace_library(state PUBLIC millrace_interface Boost::json
  PRIVATE millrace_expression millrace_workers SQLite::SQLite3)
