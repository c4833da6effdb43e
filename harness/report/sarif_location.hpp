// The file of the user's repository on which SARIF results are shown.
#pragma once

#include <optional>
#include <string>

#include "harness/report/report.hpp"

namespace hllcheck {

/// As a URI from the root of the repository, which is the working folder unless a folder above it
/// has .git. Nothing if it is no file in there.
std::optional<std::string> uri_in_repository(const fs::path& file);

/// The first source file that a target names, such as an adapter or a tree's hyperloglog.c; else
/// `otherwise`.
std::optional<std::string> likeliest_location(const Report& report, const fs::path& otherwise);

}  // namespace hllcheck
