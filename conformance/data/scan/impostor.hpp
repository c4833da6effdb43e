// A key that --expect says is a HyperLogLog, and that does not even start as one.
#pragma once

#include "conformance/data/value/diagnosis.hpp"

namespace hllcheck::conformance {

Diagnosis diagnose_impostor(const StoredValue& stored);

}  // namespace hllcheck::conformance
