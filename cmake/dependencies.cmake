find_package(Boost 1.81 REQUIRED COMPONENTS filesystem json)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(date REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto SSL)
find_package(PostgreSQL REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

# Only its headers: unixODBC is loaded when a run first needs it.
find_path(ODBC_INCLUDE_DIR sqlext.h REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(libssh REQUIRED IMPORTED_TARGET libssh>=0.10)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# These two are called several times per value, and a static link makes the calls direct.
find_library(SQLite3_LIBRARY NAMES libsqlite3.a sqlite3 REQUIRED)
find_package(SQLite3 3.37 REQUIRED)
find_library(pugixml_LIBRARY NAMES libpugixml.a pugixml REQUIRED)
find_path(pugixml_INCLUDE_DIR pugixml.hpp REQUIRED)
add_library(pugixml::pugixml UNKNOWN IMPORTED)
set_target_properties(pugixml::pugixml PROPERTIES
  IMPORTED_LOCATION ${pugixml_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${pugixml_INCLUDE_DIR})

find_path(SIMDE_INCLUDE_DIR simde/x86/sse2.h REQUIRED)
find_path(rnp_INCLUDE_DIR rnp/rnp.h REQUIRED)
