// The sources of the fuzz targets and the seed corpus, as they were when hllcheck was built.
#pragma once

#include <span>
#include <string_view>

namespace hllcheck {

struct KitFile {
  /// From the project's root.
  std::string_view path;
  std::string_view content;
};

std::span<const KitFile> kit_files();

}  // namespace hllcheck
