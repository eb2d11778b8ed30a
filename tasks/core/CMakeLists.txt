millrace_library(core
  PUBLIC fmt::fmt Boost::filesystem Threads::Threads
  PRIVATE Boost::json spdlog::spdlog simdjson::simdjson PkgConfig::xxhash)
