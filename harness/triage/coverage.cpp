#include "harness/triage/coverage.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

std::string circumstances_named(const std::vector<std::string>& names) {
  return names.size() > 6 ? counted(names.size(), "circumstance")
                          : (names.size() == 1 ? "the circumstance " : "the circumstances ") +
                                joined(names, ", ");
}

std::vector<std::string> classes_not_in(const std::set<hll::InputClass>& inputs) {
  std::vector<std::string> missing;
  for (std::size_t place = 0; place < kInputClasses; ++place) {
    if (const auto input = static_cast<hll::InputClass>(place); !inputs.contains(input)) {
      missing.emplace_back(hll::name(input));
    }
  }
  return missing;
}

}  // namespace

void account_for_coverage(Results& results, std::map<std::string, std::uint64_t>& counts,
                          const PairCoverage& coverage) {
  if (coverage.met.empty() && coverage.left_out.empty()) {
    return;
  }
  std::map<SkipReason, std::vector<std::string>> unarranged;
  for (const auto& [one, skip_reason] : coverage.left_out) {
    unarranged[skip_reason].emplace_back(facts_of(one).name);
  }
  for (const auto& [skip_reason, names] : unarranged) {
    results.leave_out("Cases in " + circumstances_named(names), skip_reason);
  }
  std::size_t covered = 0;
  std::map<std::vector<std::string>, std::vector<std::string>> partial;
  for (const auto& [one, inputs] : coverage.met) {
    covered += inputs.size();
    if (inputs.size() < kInputClasses) {
      partial[classes_not_in(inputs)].emplace_back(facts_of(one).name);
    }
  }
  for (const auto& [classes, names] : partial) {
    results.not_tested.push_back(fmt::format("These kinds of input were not run in {}: {}.",
                                             circumstances_named(names), joined(classes, ", ")));
  }
  const std::size_t pairs = all_circumstances().size() * kInputClasses;
  counts["circumstances"] = coverage.met.size();
  counts["circumstance_pairs"] = pairs;
  counts["circumstance_pairs_covered"] = covered;
  if (covered > 0) {
    results.add_note(
        fmt::format("Cases ran in {} of {} circumstances, such as in a cluster or from a script. "
                    "They covered {} of the {} combinations of a circumstance and a kind of input.",
                    coverage.met.size(), all_circumstances().size(), covered, pairs));
  }
}

}  // namespace hllcheck::harness
