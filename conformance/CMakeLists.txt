find_package(rapidcheck REQUIRED)

add_subdirectory(data)

hllcheck_sources(sources spec laws audit conform replay vectors)
add_library(hllcheck_conformance STATIC ${sources})
target_link_libraries(hllcheck_conformance PUBLIC hllcheck_data PRIVATE rapidcheck)
hllcheck_strict(hllcheck_conformance)
hllcheck_precompile(hllcheck_conformance)
hllcheck_slow_sources(laws/law_tester.cpp spec/requirements/sequences.cpp)
hllcheck_cold(hllcheck_conformance -Og)

hllcheck_test(conformance_test SOURCES ${sources_tests} LINK hllcheck_conformance GTest::gtest_main)
hllcheck_fuzzers(hllcheck_conformance ${sources_fuzzers})
