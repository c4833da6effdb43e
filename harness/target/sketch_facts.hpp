// What a library and an adapter have in common as targets.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/case/sketch_commands.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::harness {

struct Hello {
  /// Safe to show; it may be empty.
  std::string name;
  SketchClaims claims;
  StatedRanges ranges;
};

/// Throws CheckError, which names the target, for a reply that is malformed.
Hello read_hello(const nlohmann::json& reply, const std::string& target);

/// `process` is what is known of the program that it runs in.
TargetFacts facts_of_library(TargetFacts process, const Hello& hello);

/// What the library lacks for a plan, if anything.
std::optional<SkipReason> reason_to_skip_on_library(const Hello& hello, const Plan& plan);

}  // namespace hllcheck::harness
