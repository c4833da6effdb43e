// From a lead to evidence: confirm it on fresh servers, shrink it, and confirm it again.
#pragma once

#include "harness/run/survey.hpp"

namespace hllcheck {

struct Evidence {
  Comparison comparison;
  Difference difference;
  Case shown_by;
  std::optional<Failure> failure;
  /// How it was run.
  Manner manner = kCarefully;
  /// It happened again on fresh servers.
  bool confirmed = true;
  std::size_t occurrences = 1;
};

/// Runs a case to see whether it shows a signature. What is not defined need not happen every time,
/// so a risky case gets several tries.
std::optional<Evidence> reproduce(Bench& bench, const Case& source, Comparison comparison,
                                  const Signature& signature, Manner manner);

/// One for each comparison and id, in that order. A lead whose damage is incidental is left out if
/// the same command goes wrong on valid data. `generator` made the sightings that have a number.
std::vector<Evidence> investigate(const Bench& bench, const Generator* generator,
                                  std::span<const Lead> leads, std::size_t jobs,
                                  Progress& progress);

}  // namespace hllcheck
