millrace_library(control PUBLIC millrace_core)
