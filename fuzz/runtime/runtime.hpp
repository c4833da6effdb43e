// What the parts of a fuzz target's executable share.
#pragma once

#include "fuzz/runtime/channel.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "hll/profile.hpp"

/// Defined when an executable is linked.
extern "C" const char hllcheck_target_name[];

/// The one body: for libFuzzer, AFL++ and plain replay.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace hllcheck {

inline const FuzzTarget& linked_target() {
  static const FuzzTarget& target = fuzz_target_named(hllcheck_target_name);
  return target;
}

/// Empty if the variable is not set.
std::string_view setting(const char* name);
const hll::Profile& judging_profile();

/// Runs and judges a case. An executable links in_process.cpp or live.cpp for it.
void run_case(const Case& source, channel::Tally& tally);

}  // namespace hllcheck
