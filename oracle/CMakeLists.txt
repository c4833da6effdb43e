add_library(hllcheck_oracle STATIC
  hll/dense.cpp
  hll/editor.cpp
  hll/error.cpp
  hll/estimate.cpp
  hll/hash.cpp
  hll/header.cpp
  hll/input_class.cpp
  hll/key_commands.cpp
  hll/model.cpp
  hll/pf_commands.cpp
  hll/profile.cpp
  hll/registers.cpp
  hll/sparse.cpp
  hll/value.cpp
  hll/walk.cpp)
add_library(hllcheck::oracle ALIAS hllcheck_oracle)
target_include_directories(hllcheck_oracle PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
# A fused multiply-add would change the last digits of large estimates.
target_compile_options(hllcheck_oracle PRIVATE -ffp-contract=off)
set_target_properties(hllcheck_oracle PROPERTIES POSITION_INDEPENDENT_CODE ON)
hllcheck_strict(hllcheck_oracle)

if(HLLCHECK_TESTS)
  find_package(rapidcheck REQUIRED)
endif()
hllcheck_test(oracle_test
  SOURCES hll/estimate_test.cpp hll/hash_test.cpp hll/laws_test.cpp hll/model_test.cpp
          hll/value_test.cpp
  LINK hllcheck::oracle rapidcheck GTest::gtest_main)
