// What the user asks of a campaign.
#pragma once

#include "fuzz/campaign/executables.hpp"
#include "harness/net/address.hpp"
#include "harness/run/case_runner.hpp"

namespace hllcheck::fuzz {

struct FuzzOptions : RunContext {
  std::vector<std::string> targets;
  /// What it does too is no finding. Empty for none.
  std::string base;
  bool fails_fast = false;
  /// Names of fuzz targets; by default those that have a search space.
  std::vector<std::string> only;
  /// Of fuzzing; building and shrinking come on top. With 0, the corpus is replayed once.
  std::uint32_t seconds = 60;
  Engine engine = Engine::libfuzzer;

  /// Empty for a scratch folder.
  std::string out;
  std::vector<std::string> merge;
  bool minimise = false;
  bool without_seeds = false;
  /// Fuzz a tree or a library from outside, as any other target.
  bool live = false;
  bool unjudged = false;
  /// Null for the one that the campaign remembers, or else the nearest.
  const hll::Profile* profile = nullptr;
  /// Set under the generic profile.
  std::optional<unsigned> precision;

  Access access;
};

}  // namespace hllcheck::fuzz
