// A difference in words.
#pragma once

#include <string>

#include "harness/run/case_runner.hpp"

namespace hllcheck::harness {

/// The field of a crash that MemorySanitizer reports.
inline constexpr std::string_view kUninitialisedField = "uninitialised-memory";

/// Such as "PFADD on a valid dense value kills the server", where `role` is "the server".
std::string title_of(const Difference& difference, const std::string& role);
/// For a library it speaks of sketches: "Merging sketches kills mylib 1.0".
std::string title_of(const Difference& difference, const Subject& subject);

/// The name that a library gives itself, or else the target's.
std::string given_name(const TargetFacts& facts);

/// A title that quotes the requirement's sentence, since a reader could otherwise take it for what
/// was observed.
std::string unmet_requirement(std::string_view sentence);

}  // namespace hllcheck::harness
