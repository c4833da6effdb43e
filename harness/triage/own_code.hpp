// What triage can add where hllcheck has compiled the code under test.
#pragma once

#include "harness/triage/uninitialised.hpp"

namespace hllcheck::harness {

SourceLine source_line(const UserCode& code, const std::string& file, std::uint32_t line);

/// Gives each crash the line at which it happened.
void locate_crashes(Results& results, const UserCode& code);

/// Lists the archives whose memory ASan does not check as not tested.
void note_unchecked_archives(Results& results, const UserCode& code);

/// Runs the findings under MemorySanitizer, along with a fixed set of cases for a server, and then
/// does the two steps above. Call it before Results::settle(). It does nothing unless hllcheck has
/// compiled the subject.
void examine_own_code(Results& results, const Subject& subject, const RunContext& context);

/// Moves uses of uninitialised memory that the base has too, and what they explain, to the known
/// findings.
void take_known_uninitialised(Results& results, const Base& base, const Subject& changed,
                              const RunContext& context);

}  // namespace hllcheck::harness
