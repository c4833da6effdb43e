// Language-neutral test vectors. vectors/vectors.schema.json describes them.
#pragma once

#include "harness/report/json.hpp"

namespace hllcheck::conformance {

Json make_vectors();

}  // namespace hllcheck::conformance
