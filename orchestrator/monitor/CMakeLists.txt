millrace_library(monitor
  PUBLIC millrace_interface millrace_daemon
  PRIVATE millrace_session millrace_staging millrace_targets Boost::json OpenSSL::SSL PkgConfig::re2)

# The page's files become string literals, so that the binary is all that has to be installed.
set(literals "")
file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/page page/*)
foreach(name ${names})
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/page/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND literals "PageFile{\"/${name}\", R\"page(${text})page\"},\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/page_files.new "${literals}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/page_files.new ${CMAKE_CURRENT_BINARY_DIR}/page_files.inc
  ONLY_IF_DIFFERENT)
target_include_directories(millrace_monitor SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND MILLRACE_SANITIZE)
  # clang 14 cannot assemble a coroutine that has this check.
  target_compile_options(millrace_monitor PRIVATE -fno-sanitize=function)
endif()
