// Starts guards. Loading hllcheck again for each would take longer than starting a server, so one
// small copy of it, the spawner, forks them.
#pragma once

#include <span>

#include "harness/system/descriptor.hpp"

namespace hllcheck::harness {

/// Starts a guard whose socket is the first descriptor. Two more become its standard input and
/// output. Throws CheckError.
void spawn_guard(std::span<const Descriptor> descriptors);

/// Every main() that uses Process calls this first. It does not return in the spawner.
void become_spawner_if_asked(int argc, char** argv);

}  // namespace hllcheck::harness
