// Language-neutral test vectors. vectors/vectors.schema.json describes them.
#pragma once

#include "harness/report/json.hpp"

namespace hllcheck {

Json make_vectors();

}  // namespace hllcheck
