// Differences that were seen in cases, gathered by signature. Triage decides what they are.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "harness/run/run_case.hpp"

namespace hllcheck::harness {

struct Occurrence {
  Case source;
  /// The case's number, if a generator made it.
  std::optional<std::size_t> case_number;
  Difference difference;
  std::optional<Failure> failure;
  /// Of the case, up to the step that differs.
  std::uint64_t bytes = 0;
  /// A key was gone that should have been there, as after another client's FLUSHALL.
  bool keys_vanished = false;
  /// The case changes a setting. A case that does not is preferred, since it shows that the
  /// target's own settings reach the bug.
  bool changes_settings = false;

  [[nodiscard]] FaultKey fault() const { return {difference.signature, failure}; }
};

struct Observation {
  Comparison comparison;
  Signature signature;
  std::size_t count = 0;
  /// The few smallest, smallest first.
  std::vector<Occurrence> occurrences;

  /// It is a failure of a later subject, which the first subject did not have on the same case.
  bool spares_the_first = false;

  /// False where it is enough to know that it reproduces.
  bool needs_shrinking = true;
  /// An error with another message is a finding here, and not only a note.
  bool wording_matters = false;
  /// Whether a smaller case with the same signature still shows the same thing.
  std::function<bool(const Case&, const Difference&)> is_alike;
  /// Repeats the whole check in which it was seen, and returns whether it was seen again.
  std::function<bool()> repeat_work;

  /// It is not worth a new server to see it again in each circumstance.
  [[nodiscard]] bool was_seen_enough() const { return count >= 3; }
};

/// For one thread at a time.
class ObservationLog {
 public:
  /// Notes a difference in a trial of `source`, and says whether it is the first of its signature.
  bool add(const Case& source, std::optional<std::size_t> case_number, const Trial& trial,
           Comparison comparison, const Difference& difference);

  /// Whether a prepared trial could repeat one of the observations that `matters` picks.
  template <typename Test>
  [[nodiscard]] bool could_repeat(const Trial& trial, Test matters) const {
    return std::ranges::any_of(entries_, [&](const auto& entry) {
      const Observation& seen = entry.second;
      return matters(seen) &&
             could_show(trial.plan, *trial.executions[seen.comparison.target].prediction,
                        seen.signature);
    });
  }

  /// In the order of their comparisons and ids.
  [[nodiscard]] std::vector<Observation> all() const;
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  // By comparison and bug. A case with incidental damage and a case that the first subject
  // survives each get an entry of their own, so that a smaller case of another bug cannot hide
  // them.
  std::map<std::tuple<Comparison, std::string, bool, bool>, Observation> entries_;
};

/// Whether the input is not valid data, but the command should have worked all the same.
bool damage_is_incidental(const Trial& trial, std::size_t subject, const Difference& difference);

}  // namespace hllcheck::harness
