// Runs all the cases of a generator, and gathers what differs by signature.
#pragma once

#include <map>

#include "harness/generate/generator.hpp"
#include "harness/run/lead.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

/// Cases run in blocks, each on fresh servers, so that what came before a case is the same in every
/// run, however many threads there are.
inline constexpr std::size_t kCasesInBlock = 400;

struct Tally {
  std::size_t cases = 0;
  /// The steps of those cases; the reads of stored values come on top.
  std::size_t commands = 0;
  /// Between the last subject and the first, or the oracle if there is only one.
  std::size_t counts_compared = 0;
  std::size_t values_compared = 0;
  /// Cases not run because of an obstacle, by its reason.
  std::map<std::string, std::size_t> left_out;
  /// Cases not run because they would repeat a failure that has already cost too much time.
  std::size_t skipped = 0;
  bool stopped_early = false;
};

struct Survey {
  /// In the order of their comparisons and ids.
  std::vector<Lead> leads;
  Tally tally;
};

/// Compares each subject with the oracle and with the first. Where two subjects differ, that one of
/// them also differs from the oracle is the same news, and is left out.
Survey survey(const Bench& bench, const Generator& generator, std::size_t jobs, Progress& progress,
              bool stops_at_a_difference = false);

}  // namespace hllcheck
