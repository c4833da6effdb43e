// A Redis or Valkey source tree, copied into the cache. The user's own is only read.
#pragma once

#include <map>

#include "harness/system/files.hpp"

namespace hllcheck::harness {

inline constexpr std::string_view kSourcePrefix = "source:";

struct SourceTree {
  /// As the user wrote it.
  std::string name;
  /// The copy. Its name depends on the content alone.
  fs::path root;
  /// From the root.
  fs::path hll_file;
  /// Shared by trees that differ only in that file.
  std::string family;
  /// The digest of each other file, by its path from the root.
  std::map<std::string, std::string> digests;
  /// The user's own tree, from the working folder; empty for a tarball.
  fs::path users_root;
};

/// For source:DIR or source:TARBALL. Throws InputError if it is not a Redis or Valkey tree.
SourceTree open_source_tree(const std::string& name);

/// Copies the files that a build needs.
void copy_tree(const fs::path& from, const fs::path& to);

}  // namespace hllcheck::harness
