// How each engine is started.
#pragma once

#include "fuzz/campaign/executables.hpp"
#include "harness/system/process.hpp"

namespace hllcheck::fuzz {

struct EngineRun {
  const FuzzTarget& target;
  fs::path corpus;
  /// For what it finds, and for its tally.
  fs::path work;
  /// With 0, the corpus is replayed once.
  std::chrono::seconds time{0};
  std::uint64_t seed = 1;
  /// Empty for none.
  fs::path dictionary;
  /// The variables of channel.hpp, but for the work folder.
  Arguments settings;
};

Launch engine_launch(const Executables& executables, Engine engine, const EngineRun& run);

/// Empty if the code under test starts inside a fuzzer, and answers there.
std::string why_not_in_process(const Executables& executables);

/// Copies to `kept` the fewest inputs of the corpus that reach all that it reaches.
Launch minimiser_launch(const Executables& executables, const EngineRun& run, const fs::path& kept);

}  // namespace hllcheck::fuzz
