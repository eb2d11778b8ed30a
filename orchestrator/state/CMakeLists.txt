millrace_library(state PUBLIC millrace_interface Boost::json PRIVATE millrace_workers SQLite::SQLite3)
