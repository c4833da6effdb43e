# The settings that every target of this project shares.

set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

if(HLLCHECK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(HLLCHECK_TESTS)
  enable_testing()
  include(GoogleTest)
  find_package(GTest REQUIRED)
endif()

function(hllcheck_strict target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Leaving out a field with a default is how aggregates are meant to be used here.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow
                         -Wno-missing-field-initializers $<$<BOOL:${HLLCHECK_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Below this many kilobytes GCC collects no garbage, which saves it a quarter of its time.
    target_compile_options(${target} PRIVATE --param=ggc-min-heapsize=700000)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees an overlap in every "literal" + std::string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# The build joins sources into units of a few files, so that an edit compiles quickly. Each unit
# would spend seconds on the same library headers, so those are precompiled.
function(hllcheck_precompile target)
  if(NOT CMAKE_UNITY_BUILD_BATCH_SIZE EQUAL 0)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <array> <atomic> <chrono> <deque> <filesystem> <fstream> <functional> <map> <memory>
      <mutex> <optional> <set> <span> <sstream> <string> <variant> <vector> <fmt/format.h>
      <nlohmann/json.hpp> ${ARGN})
  endif()
endfunction()

# Each of these takes as long to compile as a whole unit, so it is not joined with others.
function(hllcheck_slow_sources)
  if(NOT CMAKE_UNITY_BUILD_BATCH_SIZE EQUAL 0)
    set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()

# For code that mostly directs the work. Optimising it fully would double the time of the build.
function(hllcheck_cold target level)
  target_compile_options(${target} PRIVATE
                         $<IF:$<BOOL:${HLLCHECK_SANITIZE}>,-O0,$<$<CONFIG:Release>:${level}>>)
  if(HLLCHECK_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # Checks of every member access are slow to compile, and ASan sees nearly all that they would.
    target_compile_options(${target} PRIVATE -fno-sanitize=null,alignment,vptr,function)
  endif()
endfunction()

# hllcheck_sources(NAME folder...): sets NAME to the sources under the folders, NAME_tests to their
# *_test.cpp files, and NAME_fuzzers to their *_fuzz.cpp files.
function(hllcheck_sources name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  set(tests ${sources})
  set(fuzzers ${sources})
  list(FILTER sources EXCLUDE REGEX "_(test|fuzz)\\.cpp$")
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER fuzzers INCLUDE REGEX "_fuzz\\.cpp$")
  set(${name} ${sources} PARENT_SCOPE)
  set(${name}_tests ${tests} PARENT_SCOPE)
  set(${name}_fuzzers ${fuzzers} PARENT_SCOPE)
endfunction()

# hllcheck_test(NAME SOURCES file... LINK library...)
function(hllcheck_test name)
  if(NOT HLLCHECK_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK} GTest::gmock)
  # Test bodies are slow to optimise and gain nothing from it.
  hllcheck_cold(${name} -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST
                       PROPERTIES TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# hllcheck_fuzzers(LIBRARY NAME_fuzz.cpp...): a libFuzzer program for each of the library's readers,
# with seeds in corpus/readers/NAME, and a short seeded run of it as a test.
function(hllcheck_fuzzers library)
  if(NOT (HLLCHECK_TESTS AND HLLCHECK_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
    return()
  endif()
  set(guidance -fsanitize-coverage=inline-8bit-counters,pc-table)
  target_compile_options(${library} PRIVATE ${guidance})
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM program)
    string(REPLACE _fuzz "" name ${program})
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE ${library})
    target_compile_options(${program} PRIVATE -O0 ${guidance})
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
    hllcheck_strict(${program})
    file(GLOB seeds CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/corpus/readers/${name}/*)
    list(JOIN seeds "," seeds)
    # Leaks are still looked for at the end; after each input, that would take most of the time.
    add_test(NAME ${program}
             COMMAND ${program} -seed=1 -runs=2000 -detect_leaks=0 -seed_inputs=${seeds})
  endforeach()
endfunction()
