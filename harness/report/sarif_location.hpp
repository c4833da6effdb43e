// The file of the user's repository on which SARIF results are shown.
#pragma once

#include <optional>
#include <string>

#include "harness/report/sarif.hpp"

namespace hllcheck {

/// As a URI from the root of the repository, which is the working folder unless a folder above it
/// has .git. Nothing if it is no file in there.
std::optional<std::string> uri_in_repository(const fs::path& file);

/// The first source file that a target names, such as an adapter or a tree's hyperloglog.c; else
/// `otherwise`.
SarifLocation likeliest_location(const Report& report, const fs::path& otherwise);

/// The lines at which to show a finding, the main one first; none if it has no place of its own.
std::vector<SarifLocation> own_locations(const Finding& finding, const SarifLocation& usual);

}  // namespace hllcheck
