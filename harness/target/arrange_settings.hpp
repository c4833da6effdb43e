// The flags and the settings that make up a circumstance.
#pragma once

#include "harness/case/circumstance.hpp"
#include "harness/target/host.hpp"

namespace hllcheck {

/// The flags that the server needs from its start.
HostOptions start_options_for(Circumstances circumstances);

/// Throws Unsupported if the server lacks the circumstance's main setting.
void change_settings(Connection& admin, Circumstance circumstance);

}  // namespace hllcheck
