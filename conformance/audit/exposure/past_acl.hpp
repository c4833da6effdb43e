// What a command that does not keep to key patterns lets a user do.
#pragma once

#include "harness/target/target.hpp"

namespace hllcheck {

struct PastAcl {
  /// For keys outside the user's patterns: it learns what one holds, changes what one holds, makes
  /// an empty one, and learns whether one has another type.
  bool reads = false;
  bool changes = false;
  bool creates = false;
  bool tells_type = false;
  /// It was let through only with one argument.
  bool needs_lone_key = true;

  /// Such as "create empty keys"; empty if nothing was seen.
  [[nodiscard]] std::string text() const;
};

/// Tries a foreign key in each place of each form. Throws Mismatch, Untestable and CheckError.
PastAcl try_past_acl(const Target& target, const std::string& command, Duration timeout);

}  // namespace hllcheck
