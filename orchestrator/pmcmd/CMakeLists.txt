millrace_library(pmcmd PUBLIC millrace_core PRIVATE millrace_daemon millrace_http CURL::libcurl)
