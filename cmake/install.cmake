# What cmake --install and the Debian package hold.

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

install(TARGETS hllcheck)
install(FILES ${PROJECT_BINARY_DIR}/hllcheck.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/hllcheck.bash RENAME hllcheck
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples vectors DESTINATION ${CMAKE_INSTALL_DOCDIR}
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hllcheck project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Fuzzing and conformance suite for Redis HyperLogLog")
set(CPACK_PACKAGE_DESCRIPTION "It audits upgrades, checks other implementations and scans stored data.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang, libclang-rt-dev, llvm, make")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "afl++")
include(CPack)
