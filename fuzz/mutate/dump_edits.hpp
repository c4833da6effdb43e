// Edits of a dump whose format is not known.
#pragma once

#include <string>

#include "harness/generate/random.hpp"

namespace hllcheck {

/// The fuzz target that makes them.
inline constexpr std::string_view kDumpsTarget = "dumps";

/// One edit. Most fall near the start, where formats keep their sizes, counts and modes.
void edit_dump(std::string& bytes, Random& random);

}  // namespace hllcheck
