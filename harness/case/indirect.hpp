// Ways to reach a server's HyperLogLog code other than by the plain command: RESTORE in place of
// SET, a script, and a transaction.
#pragma once

#include "harness/case/case.hpp"

namespace hllcheck::harness {

/// EVAL's first two arguments for a script that runs the rest as a command.
inline constexpr std::string_view kForwardingScript = "return redis.pcall(unpack(ARGV))";
inline constexpr std::string_view kNoScriptKeys = "0";
/// Lua's unpack() fails on much longer lists.
inline constexpr std::size_t kMostForwardedWords = 1000;

/// The payload of RESTORE for a string, in a format that every server reads.
std::string restore_payload(std::string_view value);
/// The reverse of restore_payload(). Nothing for a payload that it would not have written.
std::optional<std::string> restored_value(std::string_view payload);

/// DEL and RESTORE, for a SET.
Case through_restore(const Step& set);
Step through_script(const Step& step);

/// Replaces all three with the plain commands. Steps that only look similar stay as they are.
Case direct_form(Case whole);
/// Whether any step is EVAL, RESTORE or MULTI.
bool has_indirect_steps(const Case& whole);

}  // namespace hllcheck::harness
