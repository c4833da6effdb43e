// The files that the program carries: sources that it compiles with a user's code, and seeds.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace hllcheck::harness {

struct KitFile {
  /// From the project's root.
  std::string_view path;
  std::string_view content;
};

/// As they were when hllcheck was built.
std::span<const KitFile> kit_files();

/// A folder in the cache that contains these files, except the seeds.
const std::filesystem::path& kit_folder();

}  // namespace hllcheck::harness
