find_package(rapidcheck REQUIRED)

file(GLOB requirements CONFIGURE_DEPENDS requirements/*.cpp)
add_library(hllcheck_conformance STATIC
  audit/audit.cpp
  audit/interpret.cpp
  audit/migration.cpp
  audit/server_checks.cpp
  audit/user_data.cpp
  audit/verdict.cpp
  audit/workload.cpp
  conform/conform.cpp
  conform/conform_output.cpp
  conform/exam.cpp
  conform/examine.cpp
  conform/listing.cpp
  conform/requirement.cpp
  explain/explain.cpp
  explain/explain_output.cpp
  replay/replay.cpp
  scan/cluster.cpp
  scan/diagnosis.cpp
  scan/key_findings.cpp
  scan/reader.cpp
  scan/scan.cpp
  scan/source.cpp
  scan/summary.cpp
  scenario/persistence.cpp
  scenario/replication.cpp
  scenario/stage.cpp
  vectors/samples.cpp
  vectors/vectors.cpp
  ${requirements})
target_link_libraries(hllcheck_conformance PUBLIC hllcheck_harness PRIVATE rapidcheck)
hllcheck_strict(hllcheck_conformance)
hllcheck_cold(hllcheck_conformance -Og)

hllcheck_test(conformance_test SOURCES safety_test.cpp LINK hllcheck_conformance GTest::gtest_main)
hllcheck_fuzzers(hllcheck_conformance scan/diagnosis_fuzz.cpp scan/scan_fuzz.cpp scenario/log_fuzz.cpp)
