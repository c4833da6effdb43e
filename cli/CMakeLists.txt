find_package(CLI11 2.1 REQUIRED)

hllcheck_sources(sources .)
add_executable(hllcheck ${sources})
target_link_libraries(hllcheck PRIVATE hllcheck_conformance hllcheck_fuzz CLI11::CLI11)
hllcheck_cold(hllcheck -Og)
hllcheck_strict(hllcheck)
hllcheck_precompile(hllcheck <CLI/CLI.hpp>)

hllcheck_test(cli_test SOURCES ${sources_tests} next_steps.cpp
              LINK hllcheck_conformance hllcheck_fuzz GTest::gtest_main)
