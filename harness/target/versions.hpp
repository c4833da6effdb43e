// Picks among the versions that a package is offered in, which are given oldest first.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hllcheck::harness {

/// Whether it names one release, and not a line such as 7.2, or "latest".
bool is_exact_version(const std::string& version);

/// The newest in a line, or of all for "latest".
std::optional<std::string> newest_in(std::span<const std::string> offered, const std::string& line);
/// The newest of each MAJOR.MINOR from `first` to `last`, each of which is a version or a line.
std::vector<std::string> newest_of_each_line(std::span<const std::string> offered,
                                             const std::string& first, const std::string& last);
/// Up to two older and two newer versions, to suggest in place of one that is not offered.
std::vector<std::string> nearest_to(std::span<const std::string> offered,
                                    const std::string& version);

bool is_older(const std::string& a, const std::string& b);

}  // namespace hllcheck::harness
