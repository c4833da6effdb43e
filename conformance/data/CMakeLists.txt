find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)

# Every byte of a backup passes through these, so they are optimised more than the rest.
hllcheck_sources(readers value backup)
add_library(hllcheck_backup STATIC ${readers})
target_link_libraries(hllcheck_backup
  PUBLIC hllcheck_harness OpenSSL::Crypto PkgConfig::lzf
  PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
hllcheck_strict(hllcheck_backup)
hllcheck_cold(hllcheck_backup -O2)

hllcheck_sources(sources server source repair scan compare explain)
add_library(hllcheck_data STATIC ${sources})
target_link_libraries(hllcheck_data PUBLIC hllcheck_backup)
hllcheck_strict(hllcheck_data)
hllcheck_precompile(hllcheck_data)
hllcheck_cold(hllcheck_data -O1)

hllcheck_test(data_test SOURCES ${readers_tests} ${sources_tests} LINK hllcheck_data GTest::gtest_main)
hllcheck_fuzzers(hllcheck_backup ${readers_fuzzers})
hllcheck_fuzzers(hllcheck_data ${sources_fuzzers})
