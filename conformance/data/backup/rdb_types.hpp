// How to step over everything in an RDB file that is not a string key.
#pragma once

#include "conformance/data/backup/rdb_fields.hpp"

namespace hllcheck::conformance {

/// Since format 12, the two give the same numbers other meanings.
enum class Dialect { redis, valkey };

/// Steps over what follows a key's name.
using ValueSkipper = void (*)(RdbFields&);

/// Null if `type` is no known type of key, or is that of a string.
ValueSkipper skipper_for(std::uint8_t type, Dialect dialect);

/// Steps over a record that says nothing about a string's bytes, database or expiry. False if
/// `opcode` is not one of those.
bool skip_record(RdbFields& fields, std::uint8_t opcode, Dialect dialect);

}  // namespace hllcheck::conformance
