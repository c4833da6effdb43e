add_library(hllcheck_conformance STATIC
  audit/advisories.cpp
  audit/audit.cpp
  audit/interpret.cpp
  audit/verdict.cpp
  explain/explain.cpp
  explain/explain_output.cpp
  explain/value_file.cpp
  replay/replay.cpp)
target_link_libraries(hllcheck_conformance PUBLIC hllcheck_harness)
hllcheck_strict(hllcheck_conformance)

hllcheck_test(conformance_test
  SOURCES explain/value_file_test.cpp
  LINK hllcheck_conformance GTest::gtest_main)
