// Since Redis 7, an append-only file is a folder of parts, which a manifest lists.
#pragma once

#include <map>

#include "harness/system/files.hpp"

namespace hllcheck::conformance {

struct Manifest {
  /// The base, if there is one, and then the increments in order.
  std::vector<fs::path> parts;
  /// Parts that a rewrite has replaced.
  std::vector<fs::path> history;
};

bool is_manifest_name(const fs::path& path);
/// Whether it is named as a server names a base or an increment.
bool is_part_name(const fs::path& path);

/// The parts are taken to be in `folder`. Throws BadBackup, with `name` in its message.
Manifest parse_manifest(std::string_view text, const fs::path& folder, const std::string& name);
Manifest read_manifest(const fs::path& path, const std::string& name);

/// Finds the manifest of a part. It reads each folder only once.
class ManifestFinder {
 public:
  /// The manifest beside a file that lists it as a part, if there is one.
  std::optional<fs::path> listing(const fs::path& file);

 private:
  /// By folder, and then by the name of the part.
  std::map<fs::path, std::map<fs::path, fs::path>> manifests_;
};

}  // namespace hllcheck::conformance
