// Installs versions of servers from conda-forge into the user's cache.
#pragma once

#include "harness/system/files.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

bool can_install_packages();

/// The versions in what an installer's `search --json` prints: each once, oldest first.
std::vector<std::string> versions_listed(std::string_view output);

/// The folder that holds bin/ of this version of a package. Throws InputError for a version that
/// conda-forge does not have, and CheckError if it cannot be installed.
fs::path install_package(const std::string& package, const std::string& version,
                         Progress& progress);

}  // namespace hllcheck
