millrace_library(staging PUBLIC millrace_core)
