cmake_minimum_required(VERSION 3.25)
project(hllcheck VERSION 0.1.0 LANGUAGES CXX)

option(HLLCHECK_PROGRAM "Build the hllcheck program, not only the oracle" ${PROJECT_IS_TOP_LEVEL})
option(HLLCHECK_TESTS "Build the tests" OFF)
option(HLLCHECK_WERROR "Treat compiler warnings as errors" OFF)
option(HLLCHECK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/targets.cmake)

add_subdirectory(oracle)
if(HLLCHECK_PROGRAM)
  add_subdirectory(harness)
  add_subdirectory(conformance)
  add_subdirectory(fuzz)
  add_subdirectory(cli)
endif()
