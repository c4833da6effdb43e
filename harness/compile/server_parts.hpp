// Builds all of a tree's server but its HyperLogLog file, with the tree's own Makefile.
#pragma once

#include "harness/compile/source_tree.hpp"
#include "harness/compile/toolchain.hpp"

namespace hllcheck::harness {

/// The src folder of the build, in the cache. `settings` are for make, and `checks` says for people
/// what they turn on. If a tree that differs only in some source files has been built in the same
/// way, only what depends on those is compiled. Throws CheckError.
fs::path server_parts(const SourceTree& tree, const Toolchain& tools, const Arguments& settings,
                      const std::string& checks);

}  // namespace hllcheck::harness
