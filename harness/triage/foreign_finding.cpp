#include "harness/triage/foreign_finding.hpp"

#include <fmt/format.h>

#include "harness/triage/cases.hpp"
#include "harness/triage/describe.hpp"

namespace hllcheck::harness {

void word_as_foreign(Finding& finding, const Foreignness& foreign, const TargetFacts& facts) {
  const std::string who = given_name(facts);
  finding.title = fmt::format("{} is not compatible with Redis: it has {}{}{}",
                              who == facts.name ? "The target" : who,
                              foreign.hash ? "a different hash or number of registers" : "",
                              foreign.hash && foreign.format ? ", and " : "",
                              foreign.format ? "its own storage format" : "");
  finding.remedies.push_back(
      {"If the target is not meant to be compatible with Redis, add --profile generic --precision "
       "P, where 2^P is its number of registers. That tests the properties of any HyperLogLog."});
}

std::optional<Finding> foreign_finding(CaseRunner& runner, std::size_t subject,
                                       const Foreignness& foreign) {
  const Case& source = foreign.hash ? *foreign.hash : foreign.format.value();
  const Comparison comparison{subject};
  std::vector<Difference> differences =
      runner.run(source, kCarefully, comparison).judgement(comparison).differences;
  if (differences.empty()) {
    return std::nullopt;
  }
  Finding finding = make_finding({comparison, differences.front(), source}, runner.subjects());
  word_as_foreign(finding, foreign, runner.subjects()[subject].facts());
  return finding;
}

}  // namespace hllcheck::harness
