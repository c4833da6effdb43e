// Command sequences from RapidCheck's state machine, with the oracle as its model.
#pragma once

#include "conformance/spec/check/context.hpp"

namespace hllcheck {

Checker sequences_of(Aspect aspect);

}  // namespace hllcheck
