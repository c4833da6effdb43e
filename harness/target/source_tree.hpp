// A Redis or Valkey source tree, copied into the cache. The user's own is only read.
#pragma once

#include "harness/system/files.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

inline constexpr std::string_view kSourcePrefix = "source:";

struct SourceTree {
  /// As the user wrote it.
  std::string name;
  /// The copy. Its name depends on the content alone.
  fs::path root;
  /// Shared by trees that differ only in their HyperLogLog code.
  std::string family;

  [[nodiscard]] fs::path hll_source() const { return root / "src" / "hyperloglog.c"; }
};

/// For source:DIR or source:TARBALL. Throws InputError if that is no Redis or Valkey tree.
SourceTree open_source_tree(const std::string& name);

/// The tree's whole server, with ASan, and with UBSan in its HyperLogLog and string code. Throws
/// CheckError with the end of the build's output.
fs::path build_sanitized_server(const SourceTree& tree, Progress& progress);

}  // namespace hllcheck
