#include "conformance/audit/parts.hpp"

namespace hllcheck::conformance {
namespace {

// Any other class of input may turn out to be irrelevant, which only the shrunk case shows.
bool is_settled(const Signature& signature) {
  return is_valid_data(signature.input) || signature.input == hll::InputClass::wrapping_total;
}

class Classifier {
 public:
  Classifier(CaseRunner& runner, std::span<const Observation> observed,
             std::span<const Reproduction> all, Upgrade& upgrade)
      : runner_(runner), observed_(observed), all_(all), upgrade_(upgrade) {}

  void take(const Reproduction& seen) {
    const bool is_failure = seen.difference.signature.is_failure();
    const bool was_compared =
        upgrade_.report.attempt("Which version is wrong in some of the findings", [&] {
          if (is_failure) {
            take_failure(seen);
          } else if (!seen.confirmed && was_wrong_only_on_old(seen)) {
            take_as_fixed(finding_of(seen));
          } else if (!seen.confirmed) {  // the other side ran the same case when it was first seen
            take_as_seen(seen, Presence::absent);
          } else if (seen.comparison.against) {
            take_difference(seen);
          } else {
            take_deviation(seen);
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

  void take_as_seen(const Reproduction& seen, Presence on_other) {
    Finding finding = finding_of(seen);
    if (seen.comparison.against) {
      finding.targets.clear();
    }
    record_finding(
        upgrade_, std::move(finding),
        seen.comparison.against ? Presences{} : seen_on(seen.comparison.target == kTo, on_other));
  }

  void take_as_fixed(Finding finding) {
    finding.targets = {name_of(kFrom)};
    std::swap(finding.expected, finding.actual);
    record_finding(upgrade_, std::move(finding), seen_on(false, Presence::absent));
  }

  // If a difference between the versions comes and goes, running its case again cannot show which
  // one is wrong. Each was also compared with the oracle when the difference was first seen.
  [[nodiscard]] bool was_wrong_only_on_old(const Reproduction& seen) const {
    const Signature& signature = seen.difference.signature;
    const auto is_on_old = [&](const Observation& one) {
      return one.comparison == Comparison{kFrom} && one.signature == signature;
    };
    const auto may_be_on_new = [&](const Observation& one) {
      return one.comparison == Comparison{kTo} && !one.signature.is_failure() &&
             one.signature.command == signature.command;
    };
    return seen.comparison.against && std::ranges::any_of(observed_, is_on_old) &&
           std::ranges::none_of(observed_, may_be_on_new);
  }

  // Where the outcome of a case is not defined, a version that crashes on others of its kind
  // survives this one only by luck.
  [[nodiscard]] bool survives_by_luck(std::size_t subject, const Trial& trial,
                                      const Signature& signature) const {
    const CasePrediction& prediction = *trial.executions[subject].prediction;
    return is_risky(prediction) && std::ranges::any_of(all_, [&](const Reproduction& other) {
             const Signature& its = other.difference.signature;
             return other.comparison == Comparison{subject} && its.is_fatal() &&
                    its.input == signature.input &&
                    (prediction.is_unsafe() || its.command == signature.command);
           });
  }

  // A failure is shared only if the other version, given the same case, fails in the same way.
  void take_failure(const Reproduction& seen) {
    const Difference& difference = seen.difference;
    const std::size_t failed = seen.comparison.target;
    const std::size_t other = failed == kTo ? kFrom : kTo;
    Trial trial = runner_.prepare(seen.shown_by, Comparison{other});
    if (const std::optional<SkipReason> skip_reason =
            runner_.subjects()[other].target->reason_to_skip(trial.plan)) {
      const bool is_unsupported = skip_reason->type == SkipReason::Type::unsupported;
      return take_as_seen(seen, is_unsupported ? Presence::absent : Presence::unknown);
    }
    const ProgramPair programs{ProgramNames(runner_.subjects()[other].facts().program),
                               ProgramNames(runner_.subjects()[failed].facts().program)};
    const auto shows = [&] {
      return fails_alike(trial, other, difference, seen.fault().crash, &programs);
    };
    const RunOptions as_before{.fresh = true, .stepwise = seen.options.stepwise};
    if (survives_by_luck(other, trial, difference.signature) ||
        confirm(runner_, trial, shows, {&as_before, 1})) {
      return take_as_shared(seen);
    }
    const Transcript& transcript = trial.executions[other].transcript;
    const std::size_t at = trial.plan.exchange_of(difference.step);
    // A fix is claimed only if the new version got through the step.
    const bool was_cut_short =
        failed == kFrom && transcript.failure && transcript.replies.size() < at;
    if (was_cut_short || trial.refused_step(other)) {
      return take_as_seen(seen, Presence::unknown);
    }
    Finding finding = finding_of(seen);
    finding.expected = {name_of(other), reply_or_failure(transcript, at)};
    record_finding(upgrade_, std::move(finding), seen_on(failed == kTo, Presence::absent));
  }

  // A bug that both versions have is reported with the new version's case, if there is one.
  void take_as_shared(const Reproduction& seen) {
    const auto is_the_same_on_new = [&](const Reproduction& other) {
      const Signature& its = other.difference.signature;
      const Signature& signature = seen.difference.signature;
      return other.comparison == Comparison{kTo} && !other.spares_the_first && its.is_failure() &&
             (is_valid_data(its.input) ? its == signature && other.fault().fails_like(seen.fault())
                                       : its.input == signature.input);
    };
    if (seen.comparison.target == kTo || std::ranges::none_of(all_, is_the_same_on_new)) {
      record_finding(upgrade_, finding_of(seen), kOnBoth);
    }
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
  bool both_are_unstable(const Trial& first, const Reproduction& seen) {
    const Trial second = runner_.run(seen.shown_by, seen.options, seen.comparison);
    const auto is_unstable = [&](std::size_t subject) {
      return !compare(first.plan, first.executions[subject], second.executions[subject])
                  .differences.empty();
    };
    return is_unstable(kFrom) && is_unstable(kTo);
  }

  void take_difference(const Reproduction& seen) {
    const Difference& difference = seen.difference;
    const Trial trial = runner_.run(seen.shown_by, seen.options, seen.comparison);
    Finding finding = finding_of(seen);
    if (both_are_unstable(trial, seen)) {
      finding.title += ", and the result varies from run to run";
      return record_finding(upgrade_, std::move(finding), kOnBoth);
    }
    const auto is_right = [&](std::size_t subject) {
      return follows(hll::newest_profile(), trial, subject, difference.step);
    };
    const auto follows_its_profile = [&](std::size_t subject) {
      return follows(*runner_.subjects()[subject].profile, trial, subject, difference.step);
    };
    if (is_right(kFrom) && is_right(kTo) && was_wrong_only_on_old(seen)) {
      return take_as_fixed(std::move(finding));
    }
    // A change of estimator does not count as a fixed bug.
    if (is_right(kFrom) == is_right(kTo) ||
        (touches_valid_data(difference.signature) && is_right(kTo) && follows_its_profile(kFrom))) {
      if (follows_its_profile(kTo)) {
        finding.targets.clear();
      }
      return record_finding(upgrade_, std::move(finding), kOnNeither);
    }
    finding.evidence.shown_by.profile = hll::newest_profile().name;
    if (is_right(kTo)) {
      return take_as_fixed(std::move(finding));
    }
    record_finding(upgrade_, std::move(finding), kOnNewOnly);
  }

  // The new version deviates from its profile, and the old version did the same or was not
  // compared.
  void take_deviation(const Reproduction& seen) {
    const bool is_shared =
        reproduce(runner_, seen.shown_by, {kFrom}, seen.difference.signature, seen.options)
            .has_value();
    record_finding(upgrade_, finding_of(seen), is_shared ? kOnBoth : kOnNeither);
  }

  CaseRunner& runner_;
  std::span<const Observation> observed_;
  std::span<const Reproduction> all_;
  Upgrade& upgrade_;
};

}  // namespace

// Where only the old version deviates from its profile, the difference between the versions has
// been observed already. Where both fail in the same way, the report shows the new version's case.
std::vector<Observation> observations_to_report(std::vector<Observation> all,
                                                const CaseRunner& runner) {
  std::erase_if(all, [](const Observation& one) {
    return one.comparison == Comparison{kFrom} && !one.signature.is_failure();
  });
  for (Observation& one : all) {
    const auto is_same = [&](const Observation& other) {
      return !other.comparison.against && !other.spares_the_first &&
             other.occurrences.front().fault().is_same_as(one.occurrences.front().fault());
    };
    one.needs_shrinking =
        one.comparison != Comparison{kFrom} || !is_settled(one.signature) ||
        static_cast<std::size_t>(std::ranges::count_if(all, is_same)) < runner.subjects().size();
    // A new bug must not shrink into one that the old version has as well.
    if (one.spares_the_first) {
      one.is_alike = [own = std::make_shared<CaseRunner>(runner.clone()),
                      crash = one.occurrences.front().fault().crash](const Case& smaller,
                                                                     const Difference& difference) {
        return !fails_alike(own->run(smaller, {.stepwise = true}, Comparison{kFrom}), kFrom,
                            difference, crash);
      };
    }
  }
  return all;
}

std::string reply_or_failure(const Transcript& transcript, std::size_t at) {
  return at < transcript.replies.size() ? show(transcript.replies[at])
                                        : transcript.failure.value_or(Failure{}).detail;
}

void classify(CaseRunner& runner, std::span<const Observation> observed,
              std::span<const Reproduction> all, Upgrade& upgrade) {
  Classifier classifier(runner, observed, all, upgrade);
  for (const Reproduction& seen : all) {
    classifier.take(seen);
  }
}

}  // namespace hllcheck::conformance
