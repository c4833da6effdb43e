#include <fmt/format.h>

#include <set>

#include "conformance/spec/check/context.hpp"
#include "harness/base/text.hpp"
#include "harness/triage/cases.hpp"
#include "harness/triage/describe.hpp"

namespace hllcheck::conformance {
namespace {

// The outcome of a check in which nothing failed.
Outcome outcome_without_failure(const CheckRecord& record) {
  // A check of several circumstances can pass if some are unsupported, but not if one is a gap.
  const PairCoverage& coverage = record.coverage;
  const auto most_serious = std::ranges::max_element(
      coverage.left_out, std::less(), [](const auto& entry) { return entry.second; });
  if (most_serious != coverage.left_out.end() &&
      (coverage.met.empty() || most_serious->second.type == SkipReason::Type::refused)) {
    Outcome outcome = Outcome::of(most_serious->second);
    outcome.detail.insert(
        0, coverage.met.empty() ? "" : std::string(facts_of(most_serious->first).name) + ": ");
    return outcome;
  }
  std::vector<Outcome> parts;
  std::string detail = record.remark;
  if (const std::optional<SkipReason>& skipped = record.skip_reason) {
    parts.push_back(Outcome::of(*skipped));
    detail = fmt::format("{} skipped: {}", counted(record.cases_left_out, "case"), skipped->reason);
  }
  if (record.merged_for_a_union) {
    detail += std::string(detail.empty() ? "" : "; ") +
              "unions were counted by merging, because the target cannot count a union directly";
  }
  if (record.comparisons > 0) {
    parts.push_back(Outcome::passed(record.comparisons, detail));
  }
  return combined(parts);
}

// One check, on one target, under one profile.
class Attempts {
 public:
  Attempts(const Check& check, const Subject& subject, const CheckOptions& options,
           TargetState& state)
      : check_(check),
        options_(options),
        state_(state),
        runner_(subject.clone(), options.timeout) {}

  Outcome run(CheckRecord& record) {
    Outcome outcome = triage_check(check_.id, target(), [&] {
      play(record);
      return outcome_without_failure(record);
    });
    if (record.observation && !outcome.finding) {
      triage_observation(record, outcome);
    }
    if (!outcome.finding) {
      runner_.set_reading_back(record.in_passing_read_back);
      add_findings(outcome.aside, runner_,
                   triage_in_passing(runner_, record.in_passing.all(), outcome.aside));
    }
    return outcome;
  }

  // Whether it plainly passes. Nothing is tried again or shrunk.
  bool passes() {
    CheckRecord record{.stops_early = true};
    try {
      play(record);
    } catch (const Mismatch&) {
      return false;
    }
    return !record.observation && record.comparisons > 0;
  }

 private:
  Target& target() { return *runner_.subjects().front().target; }

  void play(CheckRecord& record) {
    target().discard();
    record.errors = {};
    Fixture::run(runner_.timeout(), [&](Fixture& fixture) {
      CheckContext context(check_, runner_, fixture, options_, state_, record);
      check_.check(context);
      record.comparisons += fixture.comparisons();
    });
  }

  void triage_observation(CheckRecord& record, Outcome& outcome) {
    target().discard();
    runner_.set_reading_back(record.aspect >= Aspect::registers);
    Observation observation = *record.observation;
    observation.repeat_work = [&] { return !passes(); };
    const std::vector<Reproduction> found = triage_cases(runner_, {&observation, 1}, outcome.aside);
    if (!found.empty()) {
      Finding finding = make_finding(found.front(), runner_.subjects());
      finding.evidence.shown_by.aspect = name(record.aspect);
      outcome = Outcome::failed(std::move(finding));
    } else if (!outcome.aside.gaps.empty()) {
      outcome = Outcome::error(outcome.aside.gaps.front().why);
    }
  }

  const Check& check_;
  const CheckOptions& options_;
  TargetState& state_;
  CaseRunner runner_;
};

using Traits = std::array<int, 3>;

// Profiles that agree in these give a level the same results.
Traits traits_at(Level level, const hll::Profile& profile) {
  if (level == Level::server) {
    return {profile.read_only_scripts_count ? 1 : 0, profile.replica_counts_expired ? 1 : 0};
  }
  return {static_cast<int>(profile.estimator),
          level > Level::format ? static_cast<int>(profile.walks) : 0,
          level > Level::format && profile.add_checks_end ? 1 : 0};
}

const hll::Profile* older_profile_that_passes(const Check& check, const Subject& subject,
                                              const CheckOptions& options, TargetState& state) {
  std::set<Traits> tried{traits_at(check.level, *subject.profile)};
  const hll::Profile* found = nullptr;
  error_in([&] {  // it only adds a remark, so an error is not a gap
    for (const hll::Profile& older : hll::profiles()) {
      if (found == nullptr && tried.insert(traits_at(check.level, older)).second &&
          Attempts(check, {subject.target->clone(), &older, subject.role}, options, state)
              .passes()) {
        found = &older;
      }
    }
  });
  return found;
}

}  // namespace

CheckOutcome run_check(const Check& check, const Subject& subject, const CheckOptions& options,
                       TargetState& state) {
  if (state.hangs_left <= 0) {
    return {
        Outcome::error("the target crashed or hung too often, so hllcheck stopped testing it. Fix "
                       "those failures, then run hllcheck again")};
  }
  Features needs = check.needs;
  if (check.level == Level::bytes) {
    needs.add(Feature::dump);
    needs.add(Feature::identical);
  }
  if (const std::optional<SkipReason> missing = subject.facts().reason_to_skip(needs)) {
    return {Outcome::of(*missing)};
  }
  CheckRecord record;
  CheckOutcome outcome{Attempts(check, subject, options, state).run(record), nullptr,
                       std::move(record)};
  outcome.blamed = nullptr;  // that copy of the target is gone
  if (!outcome.finding) {
    return outcome;
  }

  Finding& finding = *outcome.finding;
  finding.id = finding.evidence.shown_by.id = check.id;
  finding.origin = check.topic == kSurvivalTopic ? Origin::survival : Origin::check;
  // A crash, a hang or a bug that needs a circumstance keeps its own title, which names the cause.
  if (finding.title.empty() || (!finding.signature.is_failure() &&
                                finding.evidence.shown_by.content.circumstances.empty())) {
    finding.title = unmet_requirement(check.sentence);
  }
  if (subject.laws) {
    finding.actual.who = given_name(subject.facts());
  }
  if (!finding.signature.is_failure() && finding.evidence.confirmed &&
      check.versions != kAllVersions) {
    outcome.older_profile = older_profile_that_passes(check, subject, options, state);
  }
  if (outcome.older_profile != nullptr) {
    const std::string older(outcome.older_profile->name);
    finding.remarks.push_back({"older_profile", older, "passes under profile " + older});
  }
  return outcome;
}

}  // namespace hllcheck::conformance
