// The ways of really moving data from one server to another.
#pragma once

#include "conformance/audit/migration/sample_keys.hpp"
#include "harness/run/case_runner.hpp"

namespace hllcheck {

/// What replication makes of malformed values.
struct Divergence {
  /// The smallest case that the primary accepts, and after which the replica holds something else.
  std::optional<Case> shown_by;
  std::string on_primary;
  std::string on_replica;
  /// They also part after commands that the primary refuses.
  bool after_errors = false;
};

struct Way {
  const char* id;
  const char* title;
  /// Throws Mismatch, or CheckError.
  Divergence (*transfer)(const Subject& source, const Subject& destination, const Samples& samples,
                         Bed& bed);
  bool replicates = false;
};

std::span<const Way> ways_to_move();

}  // namespace hllcheck
