// The ways in which builds of Redis differ, as data.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "hll/estimate.hpp"

namespace hll {

/// How a build treats a malformed sparse body when it walks all of it.
enum class Walks {
  /// A VAL past the end is written out of bounds.
  unfixed,
  /// Copying stops at a VAL past the end, but the total is a signed 32-bit number.
  fixed_2019,
  /// The total must be 16,384.
  fixed_2025,
};

/// The defaults are today's Redis and Valkey.
struct Profile {
  std::string_view name = "ertl-2025";
  /// The builds known to behave so. For people only: nothing is decided by version.
  std::string_view builds = "Redis from 7.0, and Valkey, with the fix for CVE-2025-32023";
  Estimator estimator = Estimator::ertl;
  Walks walks = Walks::fixed_2025;
  std::uint8_t max_rank = kMaxRank;
  /// PFMERGE of sparse values gives a sparse value.
  bool sparse_merge = true;
  /// PFADD refuses a register beyond the end of a short body.
  bool add_checks_end = true;
  /// A read-only script may call PFCOUNT.
  bool read_only_scripts_count = false;
  /// A replica counts a key that has expired.
  bool replica_counts_expired = false;
};

/// Newest first.
[[nodiscard]] std::span<const Profile> profiles();
[[nodiscard]] const Profile& newest_profile();
/// Null if no profile has this name.
[[nodiscard]] const Profile* find_profile(std::string_view name);

}  // namespace hll
