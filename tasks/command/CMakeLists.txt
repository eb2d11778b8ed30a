millrace_library(command PUBLIC millrace_core)
