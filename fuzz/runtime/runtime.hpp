// What the parts of a fuzz target's executable share.
#pragma once

#include "fuzz/runtime/channel.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "hll/profile.hpp"

/// The one body: for libFuzzer, AFL++ and plain replay.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace hllcheck::fuzz {

/// The target that this program, or this shared library, is named after. A whole server takes too
/// long to link once for each.
const FuzzTarget& linked_target();

/// Empty if the variable is not set.
std::string_view setting(const char* name);
const hll::Profile& judging_profile();

/// One for each branch of the code that guides the engine.
std::span<std::uint8_t> branch_counters();
/// Defined only for an engine that does not read them itself.
[[gnu::weak]] void hand_over_counters();

/// Runs and judges a case. An executable links in_process.cpp or live.cpp for it.
void run_case(const Case& source, channel::Tally& tally);

}  // namespace hllcheck::fuzz
