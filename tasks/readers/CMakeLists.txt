millrace_library(readers
  PUBLIC millrace_interface millrace_targets
  PRIVATE millrace_expression pugixml::pugixml LibXml2::LibXml2 LibArchive::LibArchive ZLIB::ZLIB Boost::json
  ICU::uc)
target_include_directories(millrace_readers SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
