// The published bugs, each as one row, and what a version number suggests about them.
#pragma once

#include "harness/target/target.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck::harness {

inline constexpr const char* kHugeElementAdvisory = "element-of-2-gib";

enum class Exposure { affected, fixed, unknown };
std::string_view name(Exposure exposure);

/// Where one target stands with a vulnerability.
struct Advisory {
  std::string id;
  Exposure exposure = Exposure::unknown;
  /// What was seen.
  std::string evidence;
  /// It is unknown, although it was to be checked.
  bool is_gap = false;
  /// The finding that shows the target to be affected, or a crash that did not reproduce.
  std::optional<Finding> finding;
};

struct Vulnerability {
  using Version = std::array<int, 3>;

  const char* id;
  /// What it does, in a clause for anyone.
  const char* harm;
  /// The first fixed release of each line; later lines have the fix too. They decide nothing.
  std::vector<Version> redis;
  std::vector<Version> valkey;

  /// Each stores a value, and sends one command. Null if no case can hold its trigger.
  std::vector<Case> (*triggers)() = nullptr;
  /// A fixed build refuses them, and does not only survive.
  bool must_refuse = false;
  /// Makes a trigger's value harmless, and still one to refuse. Without it, a valid value is tried.
  void (*defuse)(Argument& value) = nullptr;
  /// The body of a small value that only an affected build counts, if there is one.
  std::string_view small_probe;
};

std::span<const Vulnerability> vulnerabilities();

std::string_view harm_of_advisory(std::string_view id);
/// Such as "Redis 6.2.19, 7.2.10 and later".
std::string releases_that_fix(std::string_view id);

// A version is as INFO gives it, such as "redis 7.2.8".

/// False if the version gives no hint.
bool version_lacks_fix(std::string_view id, const std::string& version);
/// The first release with every fix, in its own line or else the next, such as "Redis 7.2.12".
/// Empty if the version lacks none, or gives no hint.
std::string release_with_every_fix(const std::string& version);
/// For a running server: every advisory as unknown, with what its version suggests.
std::vector<Advisory> hinted_advisories(const std::string& version);

/// Throws InputError for a running server whose memory the small probe may corrupt.
void require_safe_to_probe(const Target& target);

/// Every advisory, as unknown.
std::vector<Advisory> unchecked_advisories(const std::string& why);

}  // namespace hllcheck::harness
