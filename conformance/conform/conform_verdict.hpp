// What a run of conform comes to, under any profile.
#pragma once

#include "conformance/conform/conform.hpp"
#include "harness/triage/base.hpp"
#include "harness/triage/own_code.hpp"

namespace hllcheck::conformance {

/// Settles a report on these subjects. `check` gives the report of a target on the
/// requirements that it is given: here of the base, on those that failed.
template <typename Checked, typename Check>
void settle_conform(Report& report, const KnownFailures& known, std::span<const Subject> subjects,
                    std::span<const Checked* const> requirements, Duration timeout,
                    Progress& progress, Check check) {
  for (const Subject& subject : subjects) {
    examine_own_code(report, subject, timeout, progress);
  }
  report.settle(known.baseline);
  if (known.base == nullptr || report.findings.empty()) {
    return;
  }
  std::vector<const Checked*> failed;
  for (std::size_t place = 0; place < requirements.size(); ++place) {
    if (report.checks[place].result == Result::failed) {
      failed.push_back(requirements[place]);
    }
  }
  report.attempt("The base", [&] {
    std::vector<std::unique_ptr<Target>> alone;
    alone.push_back(known.base->clone());
    const Report its = failed.empty() ? Report() : check(std::move(alone), failed);
    Base base(known.base->clone(), subjects.front(), timeout);
    base.take_known(report, its.findings);
    take_known_uninitialised(report, base, subjects.front(), timeout, progress);
  });
}

/// For a report that is settled: the headline, the levels, the matrix and the unexpected passes.
void add_conform_verdict(Report& report, const Baseline& baseline);

}  // namespace hllcheck::conformance
