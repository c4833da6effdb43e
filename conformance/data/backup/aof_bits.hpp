// What the logged commands on bits do to strings. They throw Unfollowable.
#pragma once

#include "conformance/data/backup/aof_words.hpp"
#include "conformance/data/backup/held_keys.hpp"

namespace hllcheck::conformance {

void follow_setbit(HeldKey& string, LoggedWords words);
void follow_bitfield(HeldKey& string, LoggedWords words);
/// A missing source is an empty string.
HeldKey follow_bitop(std::string_view operation, std::span<const HeldKey* const> sources);

}  // namespace hllcheck::conformance
