#include <algorithm>

#include "conformance/audit/parts.hpp"
#include "conformance/audit/upgrade/change.hpp"

namespace hllcheck::conformance {
namespace {

class Classifier {
 public:
  Classifier(CaseRunner& runner, std::span<const Reproduction> all, Move& move)
      : runner_(runner), all_(all), move_(move), to_(move.to) {}

  void take(const Reproduction& seen) {
    const bool is_failure = seen.difference.signature.is_failure();
    const bool was_compared = move_.report.attempt("Which side is at fault in some findings", [&] {
      if (is_failure) {
        take_failure(seen);
      } else if (!seen.confirmed) {  // the other side ran the same case when it was first seen
        take_as_seen(seen, Presence::absent);
      } else if (seen.comparison.against) {
        take_difference(seen);
      } else {
        take_departure(seen);
      }
    });
    if (!was_compared) {
      take_as_seen(seen, Presence::unknown);
    }
  }

 private:
  [[nodiscard]] const std::string& name_of(std::size_t subject) const {
    return runner_.subjects()[subject].facts().name;
  }

  [[nodiscard]] Finding finding_of(const Reproduction& seen) const {
    return make_finding(seen, runner_.subjects());
  }

  void take_as_seen(const Reproduction& seen, Presence on_the_other) {
    Finding finding = finding_of(seen);
    if (seen.comparison.against) {
      finding.targets.clear();
    }
    record_finding(move_, std::move(finding),
                   seen.comparison.against ? Presences{}
                                           : seen_on(seen.comparison.target == to_, on_the_other));
  }

  template <typename Test>
  [[nodiscard]] bool has_failed(std::size_t subject, Test test) const {
    return std::ranges::any_of(all_, [&](const Reproduction& other) {
      return other.comparison == Comparison{subject} && other.difference.signature.is_failure() &&
             test(other.difference.signature);
    });
  }

  void take_failure(const Reproduction& seen) {
    const Signature& signature = seen.difference.signature;
    const std::size_t failed = seen.comparison.target;
    const std::size_t other = failed == to_ ? kFrom : to_;
    // What both have is shown by the candidate's case.
    const auto take_as_shared = [&] {
      if (failed == to_) {
        record_finding(move_, finding_of(seen), kOnBoth);
      }
    };
    if (has_failed(other, [&](const Signature& its) { return its == signature; })) {
      return take_as_shared();
    }
    if (const std::optional<SkipReason> skip_reason =
            runner_.subjects()[other].target->reason_to_skip(runner_.plan_of(seen.shown_by))) {
      const bool lacks_the_means = skip_reason->type == SkipReason::Type::unsupported;
      return take_as_seen(seen, lacks_the_means ? Presence::absent : Presence::unknown);
    }
    if (auto again = reproduce(runner_, seen.shown_by, {other}, signature, seen.options)) {
      again->occurrences = seen.occurrences;
      return record_finding(move_, finding_of(failed == to_ ? seen : *again), kOnBoth);
    }
    const Trial trial = runner_.run(seen.shown_by, seen.options, Comparison{other});
    const Execution& execution = trial.executions[other];
    // Where the outcome is not defined, surviving one case is luck, if others of its kind are
    // fatal.
    const bool lucky =
        is_risky(*execution.prediction) && has_failed(other, [&](const Signature& its) {
          return its.is_fatal() && its.input == signature.input;
        });
    if (lucky || (execution.transcript.failure && failed == kFrom)) {
      return take_as_shared();
    }
    if (!execution.transcript.failure && trial.refused_step(other)) {
      return take_as_seen(seen, Presence::unknown);
    }
    Finding finding = finding_of(seen);
    const std::size_t at = trial.plan.exchange_of(seen.difference.step);
    const Transcript& transcript = execution.transcript;
    finding.expected = {name_of(other), at < transcript.replies.size()
                                            ? show(transcript.replies[at])
                                            : transcript.failure.value_or(Failure{}).detail};
    record_finding(move_, std::move(finding), seen_on(failed == to_, Presence::absent));
  }

  // Whether a side does at `step` what a profile says, given its own sparse limit.
  [[nodiscard]] bool follows(const hll::Profile& profile, const Trial& trial, std::size_t subject,
                             std::size_t step) const {
    const hll::Model model(profile, runner_.subjects()[subject].facts().sparse_limit);
    const Execution execution{std::make_shared<const CasePrediction>(trial.plan, model),
                              trial.executions[subject].transcript};
    const std::vector<Difference> differences = judge(trial.plan, execution).differences;
    return std::ranges::none_of(differences, [&](const Difference& one) {
      return one.step <= step && one.signature.field != kWordingField;
    });
  }

  // A target that differs from itself makes any comparison with it meaningless.
  bool both_are_unsteady(const Trial& first, const Reproduction& seen) {
    const Trial second = runner_.run(seen.shown_by, seen.options, seen.comparison);
    const auto is_unsteady = [&](std::size_t subject) {
      return !compare(first.plan, first.executions[subject], second.executions[subject])
                  .differences.empty();
    };
    return is_unsteady(kFrom) && is_unsteady(to_);
  }

  void take_difference(const Reproduction& seen) {
    const Difference& difference = seen.difference;
    const Trial trial = runner_.run(seen.shown_by, seen.options, seen.comparison);
    Finding finding = finding_of(seen);
    if (both_are_unsteady(trial, seen)) {
      finding.title += " from run to run";
      return record_finding(move_, std::move(finding), kOnBoth);
    }
    const auto is_right = [&](std::size_t subject) {
      return follows(hll::newest_profile(), trial, subject, difference.step);
    };
    const auto keeps_to_its_profile = [&](std::size_t subject) {
      return follows(*runner_.subjects()[subject].profile, trial, subject, difference.step);
    };
    // Another estimator is no bug that is fixed.
    if (is_right(kFrom) == is_right(to_) || (touches_valid_data(difference.signature) &&
                                             is_right(to_) && keeps_to_its_profile(kFrom))) {
      if (keeps_to_its_profile(to_)) {
        finding.targets.clear();
      }
      return record_finding(move_, std::move(finding), kOnNeither);
    }
    finding.evidence.shown_by.profile = hll::newest_profile().name;
    if (is_right(to_)) {
      finding.targets = {name_of(kFrom)};
      std::swap(finding.expected, finding.actual);
    }
    record_finding(move_, std::move(finding), seen_on(!is_right(to_), Presence::absent));
  }

  // The candidate departs from its profile where today's version does the same, or was not
  // compared.
  void take_departure(const Reproduction& seen) {
    const bool is_shared =
        reproduce(runner_, seen.shown_by, {kFrom}, seen.difference.signature, seen.options)
            .has_value();
    record_finding(move_, finding_of(seen), is_shared ? kOnBoth : kOnNeither);
  }

  CaseRunner& runner_;
  std::span<const Reproduction> all_;
  Move& move_;
  std::size_t to_;
};

}  // namespace

void classify(CaseRunner& runner, std::span<const Reproduction> all, Move& move) {
  Classifier classifier(runner, all, move);
  for (const Reproduction& seen : all) {
    if (seen.comparison.target == kFrom || seen.comparison.target == move.to) {
      classifier.take(seen);
    }
  }
}

}  // namespace hllcheck::conformance
