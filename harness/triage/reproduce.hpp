// Tries an observation again on fresh servers, and shrinks its case.
#pragma once

#include "harness/generate/generator.hpp"
#include "harness/run/observation.hpp"

namespace hllcheck::harness {

/// A case that shows a difference.
struct Reproduction {
  Comparison comparison;
  Difference difference;
  Case shown_by;
  std::optional<Failure> failure;
  /// How it was run.
  RunOptions options = kCarefully;
  /// It happened again on fresh servers.
  bool confirmed = true;
  std::size_t occurrences = 1;
  /// What else is wrong at earlier steps of the case, whatever the class of input.
  std::set<std::string> follows;
  bool was_tried_again = true;
  /// As in its observation.
  bool spares_the_first = false;

  [[nodiscard]] FaultKey fault() const { return {difference.signature, failure}; }
};

/// Runs a case to see whether it shows a signature. What is not defined need not happen every time,
/// so a risky case gets several tries.
std::optional<Reproduction> reproduce(CaseRunner& runner, const Case& source, Comparison comparison,
                                      const Signature& signature, RunOptions options);

/// From its cases alone or, if `generator` made them, after those that came before.
std::optional<Reproduction> reproduce(CaseRunner& runner, const Observation& observation,
                                      const Generator* generator);

/// The smallest case that still shows it, or `large` itself if no smaller one does so reliably.
Reproduction shrunk(CaseRunner& runner, const Observation& observation, const Reproduction& large);

/// Without each step that it does not need. With `may_change_input`, also without those that only
/// keep its command on one class of input, when valid data shows the same; its id then changes.
Reproduction without_stray_steps(CaseRunner& runner, const Observation& observation,
                                 const Reproduction& large, bool may_change_input);

}  // namespace hllcheck::harness
