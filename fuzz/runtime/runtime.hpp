// What the parts of a fuzz target's executable share.
#pragma once

#include "fuzz/runtime/channel.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "hll/profile.hpp"

/// The entry point that libFuzzer, AFL++ and plain replay all call.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace hllcheck::fuzz {

/// Empty if the variable is not set.
std::string_view setting(const char* name);
const hll::Profile& judging_profile();

/// A socket of this type that is connected to a unix socket, or -1.
int connect_to(std::string_view path, int type);

/// The counters that guide the engine, one for each instrumented branch.
std::span<std::uint8_t> branch_counters();
/// Defined only for an engine that does not read them itself.
[[gnu::weak]] void hand_over_counters();

/// Runs and judges a case. An executable links in_process.cpp or live.cpp for it.
void run_case(const Case& source, channel::Tally& tally);

}  // namespace hllcheck::fuzz
