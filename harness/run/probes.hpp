// The probes by which hllcheck learns how to judge a target.
#pragma once

#include "harness/run/case_runner.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::harness {

// Finds the profile that is nearest to what a target does. Its version plays no part.

/// Adds one element and counts it.
Case plainest_case();

/// Whether it hangs on the plainest case, and again on a fresh start. Each further case would then
/// cost a wait, and show nothing new.
bool hangs_on_the_plainest_case(Target& target, Duration timeout);

/// Throws CheckError if the target refuses a simple PFADD or PFCOUNT, since two such targets would
/// agree on everything. With `judges_refusals`, a target that calls its own value damaged is let
/// through, because that is a finding. So is a crash or a hang, which is returned.
std::optional<Failure> require_pf_commands(Target& target, Duration timeout, bool judges_refusals);

std::vector<Case> profile_probes();

/// If several profiles fit equally well, it gives the expected one, or else the newest. The probes
/// can crash an old server, and a probe that does counts for no profile.
const hll::Profile& detect_profile(Target& target, Duration timeout,
                                   const hll::Profile* expected = nullptr);

// Whether a target is another HyperLogLog than Redis's, so that the oracle says little about it.

/// Each holds a case in which the target differs from the oracle for that reason.
struct Foreignness {
  /// It puts elements in other registers than Redis does, or has another number of them.
  std::optional<Case> hash;
  /// It is a library that dumps or loads another format.
  std::optional<Case> format;

  explicit operator bool() const { return hash || format; }
};

/// It sends only what is safe on any server. A target that fails or refuses is not called foreign.
Foreignness foreignness_of(Target& target, Duration timeout);

// Finds by experiment what the laws must allow a target.

/// The replies to a case, which triage_set_up() judges later. Nothing if the target cannot run it,
/// fails on it, or refuses a step.
std::optional<std::vector<hll::Reply>> replies_to(Target& target, const Case& source,
                                                  Duration timeout);

/// The target, to be judged by the laws for 2^precision registers.
Subject judged_by_laws(std::unique_ptr<Target> target, unsigned precision, Duration timeout);

/// The element of 2 GiB, which is too large for a case.
/// Nothing if a new server puts it in the right register. Throws Untestable.
std::optional<Failure> bug_on_huge_element(const Target& target, Duration timeout);

}  // namespace hllcheck::harness
