// A scratch server that takes all that the safety rule withholds from a running one.
#pragma once

#include "harness/net/address.hpp"
#include "harness/system/progress.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

struct StandIn {
  /// Null if there is none.
  std::unique_ptr<Target> target;
  /// Its build id is that of the running server. Another build may differ by a backported fix.
  bool is_same_build = false;
  std::string why_none;
};

/// The target that the user `named`, if any. Else the same build, among `others` or on PATH; else
/// the same version, from conda-forge or on PATH. No path that the server tells is ever run.
StandIn find_stand_in(const Target& running, std::span<const std::unique_ptr<Target>> others,
                      const std::string& named, const Access& access, Duration timeout,
                      Progress& progress);

}  // namespace hllcheck
