# Writes the files that FILE_LIST names into a C++ source: cmake -DROOT= -DFILE_LIST= -DOUT= -P embed.cmake

file(STRINGS ${FILE_LIST} paths)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${ROOT}/${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND entries "{\"${path}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE ${OUT} "#include \"harness/compile/kit.hpp\"
using namespace std::string_view_literals;
std::span<const hllcheck::harness::KitFile> hllcheck::harness::kit_files() {
static constexpr KitFile kFiles[] = {\n${entries}};
return kFiles;
}
")
