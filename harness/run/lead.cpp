#include "harness/run/lead.hpp"

#include <algorithm>

namespace hllcheck {

bool LeadBook::add(const Case& source, std::optional<std::size_t> case_number, const Trial& trial,
                   Comparison comparison, const Difference& difference) {
  constexpr std::size_t kSightingsKept = 3;
  const Signature& signature = difference.signature;
  Sighting sighting{source, case_number, difference};
  for (std::size_t step = 0; step <= difference.step; ++step) {
    sighting.bytes += extent_of(source.steps[step]).bytes;
  }
  if (signature.is_failure()) {
    sighting.failure = trial.observations[comparison.target].transcript.failure;
  }
  const bool incidental = damage_is_incidental(trial, comparison.target, difference);
  Lead& lead =
      leads_.try_emplace({comparison, signature.id(), incidental}, Lead{comparison, signature})
          .first->second;
  lead.sightings.push_back(std::move(sighting));
  std::sort(lead.sightings.begin(), lead.sightings.end(), [](const auto& a, const auto& b) {
    return std::tie(a.bytes, a.case_number) < std::tie(b.bytes, b.case_number);
  });
  lead.sightings.resize(std::min(lead.sightings.size(), kSightingsKept));
  return ++lead.occurrences == 1;
}

std::vector<Lead> LeadBook::leads() const {
  std::vector<Lead> all;
  for (const auto& [key, lead] : leads_) {
    all.push_back(lead);
  }
  return all;
}

bool damage_is_incidental(const Trial& trial, std::size_t subject, const Difference& difference) {
  const Forecast& predictions = *trial.observations[subject].forecast;
  const std::optional<hll::Reply>& reply =
      predictions[trial.plan.exchange_of(difference.step)].reply;
  return !is_valid_data(difference.signature.input) &&
         difference.signature.field != kAcceptanceField && reply && !reply->is_error();
}

}  // namespace hllcheck
