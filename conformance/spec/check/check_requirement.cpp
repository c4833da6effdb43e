#include "conformance/spec/check/check_requirement.hpp"

#include <fmt/format.h>

#include <set>

#include "harness/base/text.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck::conformance {
namespace {

// One requirement, on one target, under one profile.
class Attempts {
 public:
  Attempts(const Requirement& requirement, const Subject& subject, const hll::Profile& profile,
           CheckOptions options, Duration timeout)
      : requirement_(requirement), options_(options), runner_(alone(subject, profile), timeout) {}

  Outcome run(CheckRecord& record) {
    Outcome outcome = triage_check(requirement_.id, target(), [&] { play(record); });
    if (record.observation && !outcome.finding) {
      triage_observation(record, outcome);
    }
    if (outcome.result == Result::passed) {
      account_for_cases(record, outcome);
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
    return !record.observation && record.cases_run > 0;
  }

  void triage_what_was_seen_in_passing(const CheckRecord& record, Results& results) {
    runner_.set_reading_back(true);
    for (const Reproduction& once : triage_in_passing(runner_, record.in_passing.all(), results)) {
      results.add(make_finding(once, runner_.subjects()));
    }
  }

 private:
  static std::vector<Subject> alone(const Subject& subject, const hll::Profile& profile) {
    std::vector<Subject> subjects;
    subjects.push_back({subject.target->clone(), &profile, subject.role});
    return subjects;
  }

  Target& target() { return *runner_.subjects().front().target; }

  void play(CheckRecord& record) {
    target().discard();
    record.errors = {};
    Fixture::run(runner_.timeout(), [&](Fixture& fixture) {
      CheckContext context(runner_, fixture, options_, record);
      requirement_.check(context);
      record.cases_run += fixture.has_had_a_reply() ? 1U : 0U;
    });
  }

  void triage_observation(CheckRecord& record, Outcome& outcome) {
    target().discard();
    runner_.set_reading_back(record.aspect >= Aspect::registers);
    record.observation->repeat_work = [&] { return !passes(); };
    const std::vector<Reproduction> found =
        triage_cases(runner_, {&*record.observation, 1}, outcome.aside);
    if (!found.empty()) {
      Finding finding = make_finding(found.front(), runner_.subjects());
      finding.evidence.shown_by.aspect = name(record.aspect);
      outcome = {Result::failed, finding.actual.what, false, finding};
    } else if (!outcome.aside.gaps.empty()) {
      outcome = {Result::not_tested, outcome.aside.gaps.front().why, true};
    }
  }

  static void account_for_cases(const CheckRecord& record, Outcome& outcome) {
    const std::optional<SkipReason>& skip_reason = record.skip_reason;
    // Of several circumstances, some may be lacking, but none may be a gap.
    const Unarranged& left_out = record.coverage.left_out;
    const auto gravest =
        std::max_element(left_out.begin(), left_out.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    if (gravest != left_out.end() &&
        (record.coverage.met.empty() || gravest->second.type == SkipReason::Type::refused)) {
      outcome = outcome_of(gravest->second);
      outcome.detail.insert(
          0, record.coverage.met.empty() ? "" : std::string(facts_of(gravest->first).name) + ": ");
    } else if (skip_reason &&
               (record.cases_run == 0 || skip_reason->type != SkipReason::Type::unsupported)) {
      outcome = outcome_of(*skip_reason);
    } else if (record.cases_run == 0) {
      outcome = {Result::not_tested, "no case suits this target"};
    } else {
      outcome.detail = skip_reason
                           ? fmt::format("without {}: {}", counted(record.cases_left_out, "case"),
                                         skip_reason->reason)
                           : record.remark;
      if (record.merged_for_a_union) {
        outcome.detail += outcome.detail.empty() ? "" : "; ";
        outcome.detail += "by merging, where a case counts a union";
      }
    }
  }

  const Requirement& requirement_;
  CheckOptions options_;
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

const hll::Profile* older_profile_that_passes(const Requirement& requirement,
                                              const Subject& subject, const hll::Profile& profile,
                                              CheckOptions options, Duration timeout) {
  std::set<Traits> tried{traits_at(requirement.level, profile)};
  const hll::Profile* found = nullptr;
  Results().attempt("", [&] {  // it only adds a remark
    for (const hll::Profile& older : hll::profiles()) {
      if (found == nullptr && tried.insert(traits_at(requirement.level, older)).second &&
          Attempts(requirement, subject, older, options, timeout).passes()) {
        found = &older;
      }
    }
  });
  return found;
}

}  // namespace

RequirementOutcome check_requirement(const Requirement& requirement, const Subject& subject,
                                     const hll::Profile& profile, CheckOptions options,
                                     Duration timeout) {
  Features needs = requirement.needs;
  if (requirement.level == Level::bytes) {
    needs.add(Feature::dump);
    needs.add(Feature::identical);
  }
  if (const std::optional<Feature> missing = subject.facts().features.first_missing(needs)) {
    return {outcome_of(lack_of(name(*missing)))};
  }
  Attempts attempts(requirement, subject, profile, options, timeout);
  CheckRecord record;
  RequirementOutcome outcome{attempts.run(record), nullptr, std::move(record.errors),
                             std::move(record.coverage)};
  outcome.blamed = nullptr;
  if (!outcome.finding) {
    attempts.triage_what_was_seen_in_passing(record, outcome.aside);
    return outcome;
  }
  Finding& finding = *outcome.finding;
  finding.id = finding.evidence.shown_by.id = requirement.id;
  finding.origin = requirement.topic == kSurvivalTopic ? Origin::survival : Origin::check;
  // A failure is best named by its cause, and so is what needs a circumstance.
  if (finding.title.empty() || (!finding.signature.is_failure() &&
                                finding.evidence.shown_by.content.circumstances.empty())) {
    finding.title = "Not met: " + requirement.sentence;
  }
  if (!finding.signature.is_failure() && finding.evidence.confirmed &&
      requirement.versions != kAllVersions) {
    outcome.older_profile =
        older_profile_that_passes(requirement, subject, profile, options, timeout);
  }
  if (outcome.older_profile != nullptr) {
    const std::string older(outcome.older_profile->name);
    finding.remarks.push_back({"older_profile", older, "as in profile " + older});
  }
  return outcome;
}

}  // namespace hllcheck::conformance
