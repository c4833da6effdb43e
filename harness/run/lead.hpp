// Differences that were seen but are not yet confirmed, gathered by signature.
#pragma once

#include <map>
#include <tuple>

#include "harness/run/bench.hpp"

namespace hllcheck {

struct Sighting {
  Case source;
  /// The case's number, if a generator made it.
  std::optional<std::size_t> case_number;
  Difference difference;
  std::optional<Failure> failure;
  /// Of the case, up to the step that differs.
  std::uint64_t bytes = 0;
};

struct Lead {
  Comparison comparison;
  Signature signature;
  std::size_t occurrences = 0;
  /// Cleared where it is enough to know that it is real.
  bool needs_shrinking = true;
  /// Shrinking must not trade the wrong reply for another, which may have another cause.
  bool keeps_reply = false;
  /// The few smallest, smallest first.
  std::vector<Sighting> sightings;
};

/// For one thread at a time.
class LeadBook {
 public:
  /// Notes a difference in a trial of `source`, and says whether it opens a new lead.
  bool add(const Case& source, std::optional<std::size_t> case_number, const Trial& trial,
           Comparison comparison, const Difference& difference);

  /// Whether a prepared trial could repeat one of the leads that `matters` picks.
  template <typename Test>
  [[nodiscard]] bool could_repeat(const Trial& trial, Test matters) const {
    return std::any_of(leads_.begin(), leads_.end(), [&](const auto& entry) {
      const Lead& lead = entry.second;
      return matters(lead) &&
             could_show(trial.plan, *trial.observations[lead.comparison.target].forecast,
                        lead.signature);
    });
  }

  /// In the order of their comparisons and ids.
  [[nodiscard]] std::vector<Lead> leads() const;
  [[nodiscard]] std::size_t size() const { return leads_.size(); }

 private:
  // Incidental sightings get a lead of their own, lest they hide a fault that does need the damage.
  std::map<std::tuple<Comparison, std::string, bool>, Lead> leads_;
};

/// Whether the input is not valid data, but the command should have worked all the same.
bool damage_is_incidental(const Trial& trial, std::size_t subject, const Difference& difference);

}  // namespace hllcheck
