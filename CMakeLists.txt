cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE} CACHE STRING "")
endif()

project(millrace VERSION 0.2.0 LANGUAGES C CXX)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(tasks)
add_subdirectory(orchestrator)
include(cmake/install.cmake)

add_executable(sqlite_floor scripts/benchmark/sqlite_floor.cpp)
target_link_libraries(sqlite_floor PRIVATE SQLite::SQLite3)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
