millrace_library(targets
  PUBLIC millrace_databases millrace_interface
  PRIVATE SQLite::SQLite3 PostgreSQL::PostgreSQL date::date-tz Boost::json)
# Without this, sqlite3.h does not declare the hook. Debian's library has it.
target_compile_definitions(millrace_targets PRIVATE SQLITE_ENABLE_PREUPDATE_HOOK)
