add_library(hllcheck_conformance STATIC
  audit/audit.cpp
  audit/interpret.cpp
  audit/verdict.cpp
  explain/explain.cpp
  explain/explain_output.cpp
  replay/replay.cpp)
target_link_libraries(hllcheck_conformance PUBLIC hllcheck_harness)
hllcheck_strict(hllcheck_conformance)
