millrace_library(daemon PUBLIC millrace_runner)
