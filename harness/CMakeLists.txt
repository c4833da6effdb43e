# The core needs only the oracle and the standard library, so that it can be built into a fuzz target.
hllcheck_sources(core base case generate judge shrink)
add_library(hllcheck_core STATIC ${core})
target_include_directories(hllcheck_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(hllcheck_core PUBLIC hllcheck::oracle)
hllcheck_strict(hllcheck_core)

find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp>=2.5)
pkg_check_modules(uriparser REQUIRED IMPORTED_TARGET liburiparser)

hllcheck_sources(rest system net compile fixture circumstances target run triage report)
add_library(hllcheck_harness STATIC ${rest})
target_link_libraries(hllcheck_harness
  PUBLIC hllcheck_core fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Iconv::Iconv OpenSSL::SSL PkgConfig::hiredis PkgConfig::seccomp PkgConfig::uriparser
          pugixml::pugixml)
target_compile_definitions(hllcheck_harness PUBLIC HLLCHECK_VERSION="${PROJECT_VERSION}")
hllcheck_slow_sources(net/address.cpp target/wrapper.cpp report/report_parts.cpp)
include(compile/kit.cmake)
hllcheck_strict(hllcheck_harness)
hllcheck_precompile(hllcheck_harness)
hllcheck_cold(hllcheck_harness -O1)

hllcheck_test(harness_test SOURCES ${core_tests} ${rest_tests} LINK hllcheck_harness)
hllcheck_fuzzers(hllcheck_harness ${rest_fuzzers})
