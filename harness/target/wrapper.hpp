// Makes a wrapper around someone's production configuration harmless.
#pragma once

#include "harness/target/recipes.hpp"

namespace hllcheck {

/// If the recipe brings a configuration, flags are added that override each of its files, addresses
/// and peers, and that let hllcheck in. It starts servers to learn which flags this build takes.
Recipe made_harmless(Recipe recipe, const std::string& name);

}  // namespace hllcheck
