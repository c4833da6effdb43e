// The stages of an audit that have no folder of their own. audit.cpp runs them in order.
#pragma once

#include "conformance/audit/targets.hpp"
#include "conformance/spec/check/context.hpp"
#include "harness/run/survey.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck::conformance {

// classify.cpp

/// Drops the observations that repeat others, and says how to shrink the rest.
std::vector<Observation> observations_to_report(std::vector<Observation> all,
                                                const CaseRunner& runner);

/// Runs each finding's case on the other version, to learn whether the upgrade fixes the bug,
/// brings it or keeps it. Adds them to the upgrade's findings and quirks. `observed` is all that
/// the cases showed, before any observation was dropped.
void classify(CaseRunner& runner, std::span<const Observation> observed,
              std::span<const Reproduction> all, Upgrade& upgrade);

/// The reply to an exchange, or else the failure that prevented it.
std::string reply_or_failure(const Transcript& transcript, std::size_t at);

// advisories.cpp

/// By subject. If the configured limits allow an element of 2 GiB, it is tried, or there is a gap.
std::vector<std::vector<Advisory>> advisories_under(CaseRunner runner, AdvisoryOptions options,
                                                    const Configuration& configuration);

/// Takes each advisory that affects a running server, although it did not affect the stand-in.
void prefer_proven(std::vector<Advisory>& of_stand_in, std::span<const Advisory> of_running);

/// Names the advisory in each finding that shows it, and adds a finding for each that none shows.
void record_advisories(Upgrade& upgrade, std::span<const Advisory> of_old,
                       std::span<const Advisory> of_new);

// server_checks.cpp

/// By subject, then by server-level requirement.
using ServerOutcomes = std::vector<std::vector<CheckOutcome>>;

ServerOutcomes run_server_checks(const CaseRunner& runner, const RunContext& context);

/// Takes the outcomes in `preferred` that were tested or are gaps, and returns their ids.
std::vector<std::string> prefer_tested(std::vector<CheckOutcome>& outcomes,
                                       std::span<const CheckOutcome> preferred);

/// Adds the findings, quirks and gaps, and one line of the verdict.
void compare_server_checks(const ServerOutcomes& outcomes, Upgrade& upgrade);

// user_data.cpp

/// An upgrade, and scratch servers of its two versions.
struct UpgradeServers {
  Upgrade& upgrade;
  const CaseRunner& runner;
};

/// Tries the user's own values on each upgrade's servers. Each gets all that a scan would find, a
/// finding for each key that crashes a version or is treated differently, and a line of the
/// verdict. No value's bytes go into a report. A source can be read only once, so it is read for
/// all upgrades together, and `also_visit` gets each value too.
void audit_user_data(std::span<const UpgradeServers> upgrades, const DataSource& source,
                     const AuditOptions& options,
                     const std::function<void(const StoredValue&)>& also_visit);

// verdict.cpp

/// Adds what was run, what was left out, and the gaps.
void record_coverage(Upgrade& upgrade, std::span<const Subject> subjects, const Tally& tally);

/// The same for the cases that a running server with a stand-in got itself.
void record_running_coverage(Upgrade& upgrade, const Tally& tally);

/// Whether a finding on valid data changes counts. Those that the baseline accepts are included.
bool counts_change(const Report& report);

/// Starts a settled report's verdict with the answers on counts, values, replies and crashes. It
/// also adds the tables of count shifts and costs.
void give_answers(Upgrade& upgrade, const Tally& tally);

/// What the audit covers, and which of its results come from a stand-in.
std::string scope_text(const AuditTargets& targets, bool has_tried_keys, bool has_data,
                       bool has_traffic);

}  // namespace hllcheck::conformance
