millrace_library(mail PUBLIC millrace_core PRIVATE CURL::libcurl)
