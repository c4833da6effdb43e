// Whether counts are as accurate as the number of registers allows.
#pragma once

#include "conformance/laws/catalogue.hpp"

namespace hllcheck {

std::vector<GenericCheck> accuracy_checks();

}  // namespace hllcheck
