millrace_library(expression
  PUBLIC millrace_core
  PRIVATE Boost::headers fmt::fmt ICU::uc OpenSSL::Crypto PkgConfig::re2)
