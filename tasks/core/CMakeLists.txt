millrace_library(core
  PUBLIC fmt::fmt Boost::filesystem Threads::Threads
  PRIVATE Boost::json CURL::libcurl spdlog::spdlog simdjson::simdjson PkgConfig::xxhash)
