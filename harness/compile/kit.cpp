#include "harness/compile/kit.hpp"

#include "harness/system/digest.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::harness {
namespace {

fs::path unpack_kit() {
  std::vector<KitFile> sources;
  std::string all;
  for (const KitFile& file : kit_files()) {
    if (!file.path.starts_with("corpus/")) {
      sources.push_back(file);
      all.append(file.path).append(1, '\0').append(file.content);
    }
  }
  return cached("fuzz/kit-" + short_digest(all), [&](const fs::path& folder) {
    for (const KitFile& file : sources) {
      make_folder((folder / file.path).parent_path());
      write_file(folder / file.path, file.content);
    }
  });
}

}  // namespace

const fs::path& kit_folder() {
  static const fs::path kFolder = unpack_kit();
  return kFolder;
}

}  // namespace hllcheck::harness
