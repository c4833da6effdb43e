// What each of a campaign's executables is made of.
#pragma once

#include "fuzz/campaign/toolchain.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/target/source_tree.hpp"

namespace hllcheck {

enum class Engine { libfuzzer, afl };

inline constexpr std::array kEngines{Engine::libfuzzer, Engine::afl};

inline std::string_view name(Engine engine) { return engine == Engine::afl ? "afl" : "libfuzzer"; }

/// Each is built when it is first asked for. All throw BuildError.
struct Executables {
  const Toolchain& tools;
  /// With a tree, cases run in process; without one, on the campaign's live servers.
  std::optional<SourceTree> tree;

  [[nodiscard]] fs::path fuzzer(const FuzzTarget& target, Engine engine) const;
  /// The library that AFL++ loads for a target with a focus.
  [[nodiscard]] fs::path afl_mutator(const FuzzTarget& target) const;
  /// These two need the tree.
  [[nodiscard]] fs::path stand_in_server() const;
  [[nodiscard]] fs::path coverage_replayer(const FuzzTarget& target) const;
};

/// Why the stand-ins do not fit, from the output of the build that failed.
std::string what_is_missing(const BuildError& error);

}  // namespace hllcheck
