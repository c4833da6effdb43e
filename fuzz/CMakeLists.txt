# Each file of targets/ registers its own target. One unit holds them all, so that none is left out
# when the program is linked.
file(GLOB targets RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS targets/*.cpp)
list(TRANSFORM targets REPLACE ".+" "#include \"\\0\"\n")
list(JOIN targets "" includes)
file(CONFIGURE OUTPUT targets.cpp CONTENT "#include \"fuzz/units/mutator.cpp\"\n${includes}")

hllcheck_sources(campaign campaign)
add_library(hllcheck_fuzz STATIC ${campaign} ${CMAKE_CURRENT_BINARY_DIR}/targets.cpp)
target_link_libraries(hllcheck_fuzz PUBLIC hllcheck_harness ${CMAKE_DL_LIBS})
hllcheck_strict(hllcheck_fuzz)
hllcheck_precompile(hllcheck_fuzz)
hllcheck_slow_sources(${CMAKE_CURRENT_BINARY_DIR}/targets.cpp)
hllcheck_cold(hllcheck_fuzz -Og)

if(HLLCHECK_TESTS)
  # Never linked: it puts the rest of the kit before the compiler's warnings and the linter.
  add_library(hllcheck_fuzz_runtime OBJECT
    runtime/afl_counters.cpp runtime/afl_mutator.cpp runtime/body.cpp runtime/effects.cpp runtime/fiber.cpp
    runtime/in_process.cpp runtime/libfuzzer_mutator.cpp runtime/linked_server.cpp
    runtime/list_main.cpp runtime/memory_connection.cpp runtime/server_start.cpp)
  add_library(hllcheck_fuzz_live OBJECT
    runtime/linked_library.cpp runtime/live.cpp runtime/plain_new.cpp runtime/replay_main.cpp)
  add_library(hllcheck_fuzz_meter OBJECT runtime/work_meter.cpp)
  foreach(part hllcheck_fuzz_runtime hllcheck_fuzz_live hllcheck_fuzz_meter)
    target_link_libraries(${part} PRIVATE hllcheck_core)
    target_compile_options(${part} PRIVATE -O0)
    hllcheck_strict(${part})
  endforeach()
endif()

# Of the runtime, the tests link only the parts that need no code under test.
hllcheck_sources(kit mutate runtime targets)
hllcheck_test(fuzz_test SOURCES ${campaign_tests} ${kit_tests} runtime/effects.cpp runtime/fiber.cpp LINK hllcheck_fuzz)
hllcheck_fuzzers(hllcheck_fuzz ${campaign_fuzzers})
# A fuzzer builds it without ASan too, whose checks of the stack do not follow its jumps.
set_source_files_properties(runtime/fiber.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=address)
