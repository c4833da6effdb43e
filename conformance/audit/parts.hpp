// The parts of an audit that audit.cpp puts together.
#pragma once

#include "conformance/audit/config/configuration.hpp"
#include "conformance/audit/options.hpp"
#include "conformance/audit/upgrade/upgrade.hpp"
#include "conformance/data/source/source.hpp"
#include "conformance/spec/check/context.hpp"
#include "harness/run/survey.hpp"
#include "harness/triage/advisories.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck::conformance {

// The advisories of an audit: which are tried, and what the upgrade does about each.

/// By subject. Limits that let in an element of 2 GiB have it tried, or leave a gap.
std::vector<std::vector<Advisory>> advisories_under(CaseRunner runner, AdvisoryOptions options,
                                                    const Configuration& configuration);

/// Takes each that a running server was shown to have, although its stand-in was not.
void prefer_proven(std::vector<Advisory>& of_stand_in, std::span<const Advisory> of_running);

/// Names the advisory in each finding that shows it, and adds a finding for each that none shows.
void record_advisories(Upgrade& upgrade, std::span<const Advisory> of_old,
                       std::span<const Advisory> of_new);

/// What each finding means for an upgrade: it is fixed, brought, kept, or only a change.
/// Adds those that concern this upgrade to its findings and quirks. It runs each on the other side.
void classify(CaseRunner& runner, std::span<const Reproduction> all, Upgrade& upgrade);

// The server-level requirements, on every side of an audit.

/// By subject, then by requirement.
using ServerOutcomes = std::vector<std::vector<CheckOutcome>>;

ServerOutcomes run_server_checks(const CaseRunner& runner, std::uint64_t seed);

/// Takes those of `preferred` that were tested, and gives their ids.
std::vector<std::string> prefer_tested(std::vector<CheckOutcome>& outcomes,
                                       std::span<const CheckOutcome> preferred);

/// Adds the findings, quirks and gaps, and one line of the verdict.
void compare_server_checks(const ServerOutcomes& outcomes, Upgrade& upgrade);

// One stored value, put to use on scratch copies of every version.

class KeyTrials {
 public:
  explicit KeyTrials(CaseRunner runner);

  /// False if a target cannot take the value.
  bool run(const std::string& value);
  /// Of the value that was run last: its finding, if it kills a side or the two treat it
  /// differently. It has no key yet. The upgrade also gets the shift of its count.
  std::optional<Finding> judge(Upgrade& upgrade);

 private:
  CaseRunner runner_;
  Trial trial_;
  std::size_t second_tries_ = 0;
};

/// The user's own values, on scratch copies of every version.
/// Adds to each upgrade all that a scan would find, a finding for each key that kills a version or
/// is treated differently, and a line of the verdict. No value's bytes go into a report. A source
/// is read only once, so `also_visit` gets each value too. Returns whether any key was tried.
bool audit_user_data(CaseRunner runner, const DataSource& source, const AuditOptions& options,
                     std::span<Upgrade> upgrades,
                     const std::function<void(const StoredValue&)>& also_visit);

// What the cases of an audit show, question by question.

/// Adds what was run, what was left out, and the gaps.
void record_coverage(Upgrade& upgrade, std::span<const Subject> subjects, const Tally& tally);

/// The same for the cases that a server with a stand-in got itself.
void record_running_coverage(Upgrade& upgrade, const Tally& tally);

/// From findings of valid data, known ones included.
bool counts_change(const Report& report);

/// Puts the answers about counts, values, replies and crashes first in a settled report's verdict.
void give_answers(Upgrade& upgrade, const Tally& tally);

// What a report says of the user's configuration.

/// Adds what was kept and dropped, and a finding for each directive that only the new version
/// refuses.
void report_configuration(const Configuration& configuration, std::span<const Subject> subjects,
                          Upgrade& upgrade);

Json configuration_json(const Configuration& configuration);

}  // namespace hllcheck::conformance
