# Fuzz targets are compiled when a campaign starts, with the user's tree. Their sources and the seed
# corpus are carried inside the program, so that it needs no other file.
file(GLOB_RECURSE kit RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  ../corpus/* ../vectors/*.schema.json ../oracle/hll/* ../harness/base/* ../harness/case/* ../harness/generate/*
  ../harness/judge/* mutate/* runtime/* standins/* targets/* units/*)
list(FILTER kit EXCLUDE REGEX "_test\\.cpp$|^corpus/readers/|reader_fuzzer")
list(JOIN kit "\n" kit_lines)
file(CONFIGURE OUTPUT kit.txt CONTENT "${kit_lines}\n")
list(TRANSFORM kit PREPEND ${PROJECT_SOURCE_DIR}/)
add_custom_command(OUTPUT kit_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILE_LIST=kit.txt -DOUT=kit_files.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kit} ${CMAKE_CURRENT_BINARY_DIR}/kit.txt ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_library(hllcheck_fuzz STATIC
  campaign/bridge.cpp
  campaign/campaign.cpp
  campaign/campaign_output.cpp
  campaign/coverage.cpp
  campaign/engine.cpp
  campaign/executables.cpp
  campaign/folder.cpp
  campaign/toolchain.cpp
  campaign/input_judge.cpp
  campaign/workers.cpp
  units/targets.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/kit_files.cpp)
target_link_libraries(hllcheck_fuzz PUBLIC hllcheck_harness)
hllcheck_strict(hllcheck_fuzz)
hllcheck_cold(hllcheck_fuzz -Og)

if(HLLCHECK_TESTS)
  # Never linked: it puts the rest of the kit before the compiler's warnings and the linter.
  add_library(hllcheck_fuzz_runtime OBJECT
    runtime/afl_mutator.cpp runtime/body.cpp runtime/in_process.cpp runtime/libfuzzer_mutator.cpp
    standins/server_main.cpp standins/tree_server.cpp)
  add_library(hllcheck_fuzz_live OBJECT runtime/live.cpp runtime/plain_new.cpp runtime/replay_main.cpp)
  foreach(part hllcheck_fuzz_runtime hllcheck_fuzz_live)
    target_link_libraries(${part} PRIVATE hllcheck_core)
    target_compile_options(${part} PRIVATE -O0)
    hllcheck_strict(${part})
  endforeach()
endif()

hllcheck_test(fuzz_test SOURCES mutate/mutator_test.cpp LINK hllcheck_fuzz GTest::gtest_main)
hllcheck_fuzzers(hllcheck_fuzz campaign/tools_fuzz.cpp)
