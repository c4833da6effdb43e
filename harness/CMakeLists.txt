# The core needs only the oracle and the standard library, so that it can be built into a fuzz target.
add_library(hllcheck_core STATIC
  base/text.cpp
  case/baseline.cpp
  case/case.cpp
  case/case_reader.cpp
  case/case_writer.cpp
  case/commands.cpp
  case/plan.cpp
  case/value_file.cpp
  generate/generator.cpp
  generate/paths.cpp
  generate/steps.cpp
  generate/stories.cpp
  generate/sweep_bad.cpp
  generate/sweep_counts.cpp
  generate/sweep_elements.cpp
  generate/sweep_valid.cpp
  generate/values.cpp
  judge/contrast.cpp
  judge/forecast.cpp
  judge/judge.cpp
  judge/signature.cpp
  shrink/shrinker.cpp
  shrink/simpler.cpp)
target_include_directories(hllcheck_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(hllcheck_core PUBLIC hllcheck::oracle)
hllcheck_strict(hllcheck_core)

find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

add_library(hllcheck_harness STATIC
  net/address.cpp
  net/connection.cpp
  net/resp.cpp
  net/socket.cpp
  net/tls.cpp
  report/finding.cpp
  report/html.cpp
  report/html_plot.cpp
  report/json.cpp
  report/junit.cpp
  report/known.cpp
  report/page.cpp
  report/report.cpp
  report/sarif.cpp
  report/terminal.cpp
  run/advisories.cpp
  run/advisory_hints.cpp
  run/bench.cpp
  run/detect_profile.cpp
  run/huge_element.cpp
  run/investigate.cpp
  run/lead.cpp
  run/survey.cpp
  system/digest.cpp
  system/files.cpp
  system/guard.cpp
  system/parallel.cpp
  system/process.cpp
  system/progress.cpp
  system/spawner.cpp
  system/waiting.cpp
  target/adapter_child.cpp
  target/adapter_keys.cpp
  target/adapter_target.cpp
  target/conda.cpp
  target/interview.cpp
  target/live_target.cpp
  target/open_target.cpp
  target/pipeline.cpp
  target/recipes.cpp
  target/running_target.cpp
  target/safety.cpp
  target/server.cpp
  target/source_tree.cpp)
target_link_libraries(hllcheck_harness
  PUBLIC hllcheck_core fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE OpenSSL::SSL PkgConfig::hiredis pugixml::pugixml)
target_compile_definitions(hllcheck_harness PUBLIC HLLCHECK_VERSION="${PROJECT_VERSION}")
hllcheck_strict(hllcheck_harness)
hllcheck_cold(hllcheck_harness -O1)

hllcheck_test(harness_test
  SOURCES base/text_test.cpp case/baseline_test.cpp case/case_test.cpp case/value_file_test.cpp
          generate/generator_test.cpp judge/judge_test.cpp net/resp_test.cpp report/markup_test.cpp
          shrink/shrinker_test.cpp
  LINK hllcheck_harness GTest::gtest_main)
hllcheck_fuzzers(hllcheck_harness
  net/address_fuzz.cpp net/resp_fuzz.cpp target/adapter_fuzz.cpp target/recipes_fuzz.cpp)
