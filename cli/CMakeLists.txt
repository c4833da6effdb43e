find_package(CLI11 2.1 REQUIRED)

add_executable(hllcheck commands.cpp main.cpp output.cpp)
target_link_libraries(hllcheck PRIVATE hllcheck_conformance hllcheck_fuzz CLI11::CLI11)
hllcheck_cold(hllcheck -Og)
hllcheck_strict(hllcheck)
