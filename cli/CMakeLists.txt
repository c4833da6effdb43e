find_package(CLI11 2.1 REQUIRED)

add_executable(hllcheck commands.cpp main.cpp output.cpp)
target_link_libraries(hllcheck PRIVATE hllcheck_conformance hllcheck_fuzz CLI11::CLI11)
# Parsing arguments is never hot, and optimising CLI11 takes longer than anything else in the build.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
hllcheck_strict(hllcheck)
