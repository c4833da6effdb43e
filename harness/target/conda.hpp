// Installs versions of servers from conda-forge into the user's cache.
#pragma once

#include "harness/system/files.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::harness {

bool can_install_packages();

/// The versions in what an installer's `search --json` prints: each once, oldest first.
std::vector<std::string> versions_listed(std::string_view output);

/// For "6.2..8.8", the newest of each line in it. It throws as install_package() does.
std::vector<std::string> versions_in_range(const std::string& package, const std::string& range);

/// The folder that holds bin/ of a version of a package, or of the newest of a line or of "latest".
/// Throws InputError for a version that conda-forge does not have, and CheckError if it cannot be
/// installed.
fs::path install_package(const std::string& package, const std::string& wanted, Progress& progress);

}  // namespace hllcheck::harness
