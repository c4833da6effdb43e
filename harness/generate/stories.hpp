// Random cases. Each follows one of a few stories, which aim at different parts of a server.
#pragma once

#include "harness/case/case.hpp"
#include "harness/generate/random.hpp"

namespace hllcheck {

Case random_case(Random& random);

}  // namespace hllcheck
