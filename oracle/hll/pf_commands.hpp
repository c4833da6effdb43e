// Internal: the PF commands. Model has checked the number of arguments.
#pragma once

#include "hll/keyspace.hpp"

namespace hll::detail {

Prediction pfadd(Keyspace& keyspace, const Command& command);
Prediction pfcount(Keyspace& keyspace, const Command& command);
Prediction pfmerge(Keyspace& keyspace, const Command& command);
Prediction pfdebug(Keyspace& keyspace, const Command& command);

}  // namespace hll::detail
