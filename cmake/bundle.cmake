# Run by CPack on the staged files: copies in each library whose name or presence differs between
# systems, with its licence. What is left is what apt itself needs.

cmake_policy(VERSION 3.25)
file(GLOB program ${CPACK_TEMPORARY_DIRECTORY}/bin/hllcheck ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/hllcheck)
cmake_path(GET program PARENT_PATH bin)
cmake_path(GET bin PARENT_PATH prefix)

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
file(MAKE_DIRECTORY ${prefix}/lib/hllcheck ${prefix}/share/doc/hllcheck/licences)
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${prefix}/lib/hllcheck/${name})
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  if(EXISTS /usr/share/doc/${owner}/copyright)
    file(COPY_FILE /usr/share/doc/${owner}/copyright ${prefix}/share/doc/hllcheck/licences/${owner})
  endif()
endforeach()
