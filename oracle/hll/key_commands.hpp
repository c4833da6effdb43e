// Internal: the ordinary commands that carry, change or show a value. Only their plain forms are
// modelled. Model has checked the number of arguments.
#pragma once

#include "hll/keyspace.hpp"

namespace hll::detail {

Prediction get(Keyspace& keyspace, const Command& command);
Prediction strlen(Keyspace& keyspace, const Command& command);
Prediction set(Keyspace& keyspace, const Command& command);
Prediction append(Keyspace& keyspace, const Command& command);
Prediction setrange(Keyspace& keyspace, const Command& command);
Prediction del(Keyspace& keyspace, const Command& command);
Prediction exists(Keyspace& keyspace, const Command& command);
Prediction type(Keyspace& keyspace, const Command& command);
Prediction copy(Keyspace& keyspace, const Command& command);
Prediction rename(Keyspace& keyspace, const Command& command);
Prediction expire(Keyspace& keyspace, const Command& command);
Prediction persist(Keyspace& keyspace, const Command& command);
/// LPUSH, SADD and their like, as ways to make a key that is not a string.
Prediction add_to_collection(Keyspace& keyspace, const Command& command);
Prediction flush(Keyspace& keyspace, const Command& command);
Prediction config(Keyspace& keyspace, const Command& command);

}  // namespace hll::detail
