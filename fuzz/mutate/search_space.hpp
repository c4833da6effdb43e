// The part of all cases that one fuzz target explores.
#pragma once

#include <functional>
#include <memory>

#include "harness/case/case.hpp"
#include "harness/case/sketch_commands.hpp"
#include "harness/generate/random.hpp"
#include "hll/header.hpp"

namespace hllcheck::fuzz {

/// Enough for five dense values in hex.
inline constexpr std::size_t kLongestInput = 128 << 10;
/// What an input may expand to: a total of 2^32 in ZEROs, and some more.
inline constexpr Extent kLargestInput{80 << 20, 20'000};

/// Gives the registers where the opcodes of a case's values meet.
using Aims = std::function<std::vector<std::size_t>()>;

struct SearchSpace {
  /// The text of the plain case that fuzzing without seeds starts from.
  std::string_view start;
  /// Of the values that the mutator makes up; nothing for both.
  std::optional<hll::Encoding> encoding;
  std::size_t most_steps = 8;
  /// Slow inputs are sampled: one that costs n times this much runs with probability 1/n.
  std::uint64_t usual_cost = 64 << 10;
  /// A step to insert.
  Step (*new_step)(Random& random, const Aims& aims) = nullptr;
  /// An edit of its own, in place of the mutator's. It must keep the cost of an input down itself.
  void (*edit)(Case& whole, Random& random) = nullptr;
  /// Whether running a branch more often is progress, or only running a new one.
  bool counts_repeats = true;

  /// Whether the case has few enough steps and bytes, and only fuzzable steps.
  [[nodiscard]] bool admits(const Case& whole) const;
  /// Null unless the input is the text of a case whose direct form it admits.
  [[nodiscard]] std::shared_ptr<const Case> read(std::string_view input) const;
  /// The text of a case that it admits. An engine runs that next, and then mostly mutates it again,
  /// so read() has it ready.
  [[nodiscard]] std::string write(Case whole) const;
};

/// Whether it is a PF command, or a plain command on keys whose result the oracle knows.
bool is_fuzzable(const Step& step);

/// What a library can run of a case that was made for a server; there may be no step left. If the
/// library cannot load a value, it gets the elements that lead to the same registers. If it takes
/// only text, it gets text.
Case library_form(Case whole, const SketchClaims& claims);

}  // namespace hllcheck::fuzz
