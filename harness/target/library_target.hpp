// A library in C or C++, compiled into a small server.
#pragma once

#include "harness/target/sketch_facts.hpp"

namespace hllcheck {

/// Asks a library's server what the library is and claims. Throws CheckError.
Hello hello_of_library(const fs::path& program, const std::string& name);

/// Holds that server to what the library claims.
std::unique_ptr<Target> make_library_target(std::unique_ptr<Target> server, const Hello& hello);

}  // namespace hllcheck
