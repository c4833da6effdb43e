# Fuzz targets and a library's server are compiled with the user's code. Their sources and the seed
# corpus are carried inside the program, so that it needs no other file.
set(patterns corpus/* vectors/*.schema.json oracle/hll/* harness/base/* harness/case/*
    harness/compile/*.mk harness/generate/* harness/judge/* harness/library/* fuzz/mutate/*
    fuzz/runtime/* fuzz/targets/* fuzz/units/*)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE kit RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
list(FILTER kit EXCLUDE REGEX "_(test|fuzz)\\.cpp$|^corpus/readers/|reader_fuzzer")
list(JOIN kit "\n" kit_lines)
file(CONFIGURE OUTPUT kit.txt CONTENT "${kit_lines}\n")
list(TRANSFORM kit PREPEND ${PROJECT_SOURCE_DIR}/)
add_custom_command(OUTPUT kit_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILE_LIST=kit.txt -DOUT=kit_files.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kit} ${CMAKE_CURRENT_BINARY_DIR}/kit.txt ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(hllcheck_harness PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kit_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/kit_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(HLLCHECK_TESTS)
  # Never linked: it puts these before the compiler's warnings and the linter.
  add_library(hllcheck_library_server OBJECT library/linked_sketches.cpp library/library_server.cpp)
  target_link_libraries(hllcheck_library_server PRIVATE hllcheck_core)
  target_compile_options(hllcheck_library_server PRIVATE -O0)
  hllcheck_strict(hllcheck_library_server)
endif()
