// Whether a base runs its own code. Its command may well start the base's adapter, which then
// imports the change's library, and so has every bug of the change.
#pragma once

#include "harness/target/target.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck::harness {

/// Why the files that the two sides read do not show that the base ran its own code. Nothing if
/// they do, or if the user gave the very same files for both.
std::optional<std::string> doubt_about_base(const FilesRead& base, const FilesRead& changed);

/// The same, after each has been started once to list its files.
std::optional<std::string> doubt_about_base(const Target& base, const Target& changed,
                                            Duration timeout);

/// The line of a report that says what follows from such a doubt.
Remark remark_on_doubt(const std::string& doubt);

}  // namespace hllcheck::harness
