millrace_library(targets PUBLIC millrace_core PRIVATE SQLite::SQLite3 PostgreSQL::PostgreSQL)
