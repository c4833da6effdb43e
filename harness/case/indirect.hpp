// Ways to reach a server's HyperLogLog code other than by the plain command: RESTORE in place of
// SET, a script, and a transaction.
#pragma once

#include "harness/case/case.hpp"

namespace hllcheck::harness {

/// EVAL's first two arguments for a script that runs the rest as a command.
inline constexpr std::string_view kForwardingScript = "return redis.pcall(unpack(ARGV))";
inline constexpr std::string_view kNoScriptKeys = "0";
/// Lua unpacks only so many.
inline constexpr std::size_t kMostForwardedWords = 1000;

/// What RESTORE takes for a string, in a format that every server reads.
std::string restore_payload(std::string_view value);
/// Nothing unless restore_payload() gives just these bytes.
std::optional<std::string> restored_value(std::string_view payload);

/// DEL and RESTORE, for a SET.
Case through_restore(const Step& set);
Step through_script(const Step& step);

/// The case with all three undone. What only looks like one of them stays.
Case direct_form(Case whole);
/// Whether some step may be part of one of them.
bool has_indirect_steps(const Case& whole);

}  // namespace hllcheck::harness
