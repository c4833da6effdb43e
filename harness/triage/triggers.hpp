// The cases that bring out each published fault. Each stores a value, and sends one command.
#pragma once

#include <vector>

#include "harness/case/case.hpp"

namespace hllcheck {

std::vector<Case> val_past_end_triggers();
std::vector<Case> forged_register_triggers();
std::vector<Case> short_body_triggers();
std::vector<Case> wrapping_triggers();

}  // namespace hllcheck
