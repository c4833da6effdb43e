# What cmake --install and the packages hold.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(hllcheck_oracle PROPERTIES EXPORT_NAME oracle)
install(TARGETS hllcheck_oracle EXPORT hllcheck INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY oracle/hll DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        FILES_MATCHING PATTERN *.hpp
        REGEX "/(key_commands|keyspace|little_endian|pf_commands|testing|vectorised)\\.hpp$" EXCLUDE)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hllcheck)
install(EXPORT hllcheck NAMESPACE hllcheck:: FILE hllcheckConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hllcheckConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hllcheckConfigVersion.cmake DESTINATION ${package_folder})

if(NOT HLLCHECK_PROGRAM)
  return()
endif()

add_custom_command(OUTPUT hllcheck.1 hllcheck.bash
  COMMAND hllcheck --generate man > hllcheck.1
  COMMAND hllcheck --generate completion > hllcheck.bash
  DEPENDS hllcheck)
add_custom_target(manual ALL DEPENDS hllcheck.1 hllcheck.bash)

# A package brings its own libraries. RPATH, unlike RUNPATH, also holds for what those need.
# Without BUILD_WITH_INSTALL_RPATH, CMake pads the path with empty entries, which make the
# program in the build folder load libraries from the working folder.
set_target_properties(hllcheck PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/hllcheck"
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
target_link_options(hllcheck PRIVATE LINKER:--disable-new-dtags)
install(TARGETS hllcheck)
install(FILES ${PROJECT_BINARY_DIR}/hllcheck.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/hllcheck.bash RENAME hllcheck
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples vectors DESTINATION ${CMAKE_INSTALL_DOCDIR}
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/bundle.cmake)
set(CPACK_PACKAGE_CONTACT "The hllcheck project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Fuzzing and conformance suite for Redis HyperLogLog")
set(CPACK_PACKAGE_DESCRIPTION "It audits upgrades, checks other implementations and scans stored data.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# The program runs on the C and C++ libraries that it was built with, and on later ones.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc_version ERROR_QUIET)
string(REGEX MATCH "[0-9]+\\.[0-9]+" libc_version "${libc_version}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc_version}), libgcc-s1, libstdc++6 (>= 12)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang, libclang-rt-dev, llvm, make")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "afl++")
include(CPack)
