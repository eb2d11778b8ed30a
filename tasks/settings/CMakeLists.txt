millrace_library(settings PUBLIC millrace_rows PRIVATE yaml-cpp)
