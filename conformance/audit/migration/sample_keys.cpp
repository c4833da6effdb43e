#include "conformance/audit/migration/migration.hpp"
#include "harness/generate/generator.hpp"
#include "harness/generate/sweep.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kValidSamples = 60;

MigrationSample sample_of(const Case& source, const Plan& plan, const std::string& prefix) {
  return {source,
          mapped(plan.exchanges,
                 [&](const Exchange& one) { return with_key_prefix(one.command, prefix); }),
          mapped(plan.keys, [&](const std::string& key) { return prefix + key; })};
}

}  // namespace

MigrationSamples valid_samples(std::uint64_t seed, const Target& first, const Target& second) {
  MigrationSamples samples;
  const auto offer = [&](const Case& source) {
    if (extent_of(source).bytes > 100'000) {
      return;
    }
    const Plan plan = make_plan(source, false);
    if (!breach_of_safety(plan,
                          std::min(first.facts().sparse_limit, second.facts().sparse_limit)) &&
        !first.reason_to_skip(plan) && !second.reason_to_skip(plan)) {
      samples.push_back(sample_of(source, plan, std::to_string(samples.size()) + ":"));
    }
  };
  for (const std::uint64_t size : {3U, 1000U, 5000U}) {
    offer({{Step{"PFADD", "k", Argument::numbers("", 1, size)}, Step{"PFMERGE", "d", "k"},
            Step{"PFCOUNT", "k"}}});
  }
  Random random(seed);
  for (std::size_t tries = 0; tries < 20 * kValidSamples && samples.size() < kValidSamples;
       ++tries) {
    offer(random_case(random));
  }
  return samples;
}

MigrationSamples malformed_samples(const hll::Profile& first, const hll::Profile& second) {
  Cases cases;
  sweep_bodies(cases);
  MigrationSamples samples;
  for (const Case& source : cases) {
    const Plan plan = make_plan(source, false);
    if (!plan.needs.has(Feature::pfdebug) && !plan.needs.has(Feature::sparse_limit) &&
        CasePrediction(plan, hll::Model(first)).is_defined() &&
        CasePrediction(plan, hll::Model(second)).is_defined()) {
      samples.push_back(
          sample_of(source, plan, "malformed:" + std::to_string(samples.size()) + ":"));
    }
  }
  return samples;
}

}  // namespace hllcheck::conformance
