// The checks of the generic profile: one for each law, and those of accuracy.
#pragma once

#include "conformance/spec/check/context.hpp"

namespace hllcheck::conformance {

const Catalogue& generic_checks();

/// Each law as a property of three sets, which RapidCheck draws and shrinks.
Topic laws_topic();
/// Whether counts are as accurate as the number of registers allows.
Topic generic_accuracy_topic();

/// The sizes in TargetState::changes are those of this prefix with the numbers from 1 up.
inline constexpr const char* kProbedPrefix = "e";

/// Finds the sizes at which a sketch changes its representation. Each is the first size in a new
/// form, in rising order. A change shows where the length of the dump jumps or stops growing, and
/// where counts stop being exact.
std::vector<std::uint64_t> changes_of_representation(const Subject& subject, Duration timeout);

/// Measures what the generic checks need to know of a target.
void probe_for_laws(const Subject& subject, Duration timeout, TargetState& state);

/// Whether there is time to add so many more elements. A slow target gets fewer cases, unless the
/// run is thorough. `allowance` multiplies the time that a check may take.
bool has_time_for(const CheckContext& context, std::uint64_t elements, double allowance = 1);

/// Runs a case, and logs each law that it breaks. Throws Untestable. If the target crashes, hangs
/// or refuses a command, that is logged too, and it throws CheckError.
bool breaks(CheckContext& context, Law law, const Case& source, RunOptions how = {});

/// The reply to each step. It logs and throws as breaks() does.
std::vector<hll::Reply> observe_under_laws(CheckContext& context, const Case& source);

}  // namespace hllcheck::conformance
