// A difference in words.
#pragma once

#include <string>

#include "harness/judge/judge.hpp"

namespace hllcheck {

/// Such as "PFADD on a valid dense value kills the server", where `role` is "the server".
std::string title_of(const Difference& difference, const std::string& role);

}  // namespace hllcheck
