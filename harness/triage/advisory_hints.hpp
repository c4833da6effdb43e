// The published faults, and what a version number suggests about them. It decides nothing.
#pragma once

#include "harness/target/target.hpp"
#include "harness/triage/advisory.hpp"

namespace hllcheck {

inline constexpr const char* kValPastEndAdvisory = "CVE-2019-10192";
inline constexpr const char* kForgedRegistersAdvisory = "CVE-2019-10193";
inline constexpr const char* kShortBodyAdvisory = "pfadd-past-short-body";
inline constexpr const char* kWrappingTotalAdvisory = "CVE-2025-32023";
inline constexpr const char* kHugeElementAdvisory = "element-of-2-gib";

/// What it does, in a clause for anyone.
std::string_view harm_of_advisory(std::string_view id);
/// Such as "Redis 6.2.19, 7.2.10 and later".
std::string releases_that_fix(std::string_view id);

/// For a server that is not ours: every advisory as unknown, with what its version suggests.
std::vector<Advisory> hinted_advisories(const std::string& version);

/// Throws InputError for a server that is not ours, and that the small probe may corrupt.
void require_safe_to_probe(const TargetFacts& facts);

/// Every advisory, as unknown.
std::vector<Advisory> unchecked_advisories(const std::string& why);

}  // namespace hllcheck
