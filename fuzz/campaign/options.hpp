// What the user asks of a campaign, and what its parts share.
#pragma once

#include "fuzz/campaign/executables.hpp"
#include "fuzz/campaign/input_judge.hpp"
#include "harness/net/address.hpp"

namespace hllcheck::fuzz {

struct FuzzOptions : RunContext {
  std::vector<std::string> targets;
  /// The target that a change starts from; its own bugs are not reported. Empty for none.
  std::string base;
  bool fails_fast = false;
  /// Names of fuzz targets; by default those that have a search space.
  std::vector<std::string> only;
  /// The time for fuzzing, without building and shrinking. With 0, the corpus is replayed once.
  std::uint32_t seconds = 60;
  Engine engine = Engine::libfuzzer;

  /// Empty for a temporary folder.
  std::string out;
  std::vector<std::string> merge;
  bool minimise = false;
  bool without_seeds = false;
  /// Fuzz a tree or a library from outside, as any other target.
  bool live = false;
  bool crashes_only = false;
  /// Null for the one that the campaign remembers, or else the nearest.
  const hll::Profile* profile = nullptr;
  /// Set under the generic profile.
  std::optional<unsigned> precision;

  Access access;
};

struct CampaignSetup {
  const FuzzOptions& options;
  const CampaignFolder& folder;
  std::span<const FuzzTarget* const> fuzz_targets;
  const Executables& executables;
  /// Has the live targets, or the compiled code as a server of its own. Threads clone it.
  CaseRunner& runner;
  InputJudge& judge;
  /// Null unless the only target is compiled.
  const UserCode* code = nullptr;
  /// Null unless the base is compiled too, and both are trees or both are libraries.
  const UserCode* base_code = nullptr;
  /// Null without --base.
  const Base* base = nullptr;
};

}  // namespace hllcheck::fuzz
