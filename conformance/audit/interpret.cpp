#include "conformance/audit/interpret.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/judge/contrast.hpp"
#include "harness/report/finding.hpp"

namespace hllcheck {
namespace {

class Interpreter {
 public:
  Interpreter(Bench& bench, std::span<const Evidence> all, Report& report)
      : bench_(bench), all_(all), report_(report) {}

  void run() {
    for (const Evidence& evidence : all_) {
      const Signature& signature = evidence.difference.signature;
      if (!evidence.confirmed && !once_is_proof(evidence)) {
        note_unconfirmed(evidence);
      } else if (signature.is_failure()) {
        take_failure(evidence);
      } else if (!evidence.confirmed) {
        Finding finding = finding_of(evidence);
        finding.targets.clear();
        add(std::move(finding), Change::changes);
      } else if (evidence.comparison.against) {
        take_difference(evidence);
      } else {
        take_departure(evidence);
      }
    }
    report_.notes.insert(report_.notes.end(), notes_.begin(), notes_.end());
    sort_findings(report_.findings);
    sort_findings(report_.quirks);
  }

 private:
  [[nodiscard]] const std::string& name_of(std::size_t subject) const {
    return bench_.subjects()[subject].facts().name;
  }

  [[nodiscard]] Finding finding_of(const Evidence& evidence) const {
    return make_finding(evidence, bench_.subjects());
  }

  void add(Finding finding, Change change) {
    const auto same_id = [&](const Finding& other) { return other.signature == finding.signature; };
    if (std::any_of(report_.findings.begin(), report_.findings.end(), same_id)) {
      return;
    }
    finding.change = change;
    if (change == Change::fixes) {
      // A fix that moves the counts or bytes of valid data is not pure: its users must know.
      const bool pure = finding.signature.is_failure() || !touches_valid_data(finding.signature);
      finding.severity = pure ? Severity::info : Severity::medium;
    }
    report_.findings.push_back(std::move(finding));
  }

  void add_quirk(Finding finding) {
    finding.severity = Severity::info;
    finding.targets = {name_of(kFrom), name_of(kTo)};
    finding.actual.who = "both";
    report_.quirks.push_back(std::move(finding));
  }

  // A busy machine can explain a late reply, another client a changed key, and undefined input
  // anything. Nothing but a fault explains a death, or a wrong reply on valid data.
  [[nodiscard]] bool once_is_proof(const Evidence& evidence) const {
    const Signature& signature = evidence.difference.signature;
    if (evidence.comparison.target != kTo || signature.kind == Kind::hang) {
      return false;
    }
    if (signature.is_fatal()) {
      return true;
    }
    if (!bench_.subjects()[kFrom].facts().is_ours || !bench_.subjects()[kTo].facts().is_ours) {
      return false;
    }
    if (signature.is_failure()) {
      return is_valid_data(signature.input) || signature.command == kUnpinnedCommand;
    }
    return evidence.comparison.against && is_valid_data(signature.input) &&
           signature.field != kWordingField;
  }

  void note_unconfirmed(const Evidence& evidence) {
    notes_.insert(fmt::format("{} showed {} ({}), but not again on a fresh server.",
                              name_of(evidence.comparison.target),
                              evidence.difference.signature.id(), evidence.difference.actual));
  }

  template <typename Test>
  [[nodiscard]] bool has_failed(std::size_t subject, Test test) const {
    return std::any_of(all_.begin(), all_.end(), [&](const Evidence& other) {
      return other.comparison == Comparison{subject} && other.difference.signature.is_failure() &&
             test(other.difference.signature);
    });
  }

  void take_failure(const Evidence& evidence) {
    const Signature& signature = evidence.difference.signature;
    const std::size_t failed = evidence.comparison.target;
    const std::size_t other = failed == kTo ? kFrom : kTo;
    if (has_failed(other, [&](const Signature& its) { return its == signature; })) {
      if (failed == kTo) {
        take_shared_failure(evidence);
      }
      return;
    }
    if (auto again = reproduce(bench_, evidence.shown_by, {other}, signature, evidence.manner)) {
      again->occurrences = evidence.occurrences;
      take_shared_failure(failed == kTo ? evidence : *again);
      return;
    }
    const Trial trial = bench_.run(evidence.shown_by, evidence.manner, Comparison{other});
    const Observation& observed = trial.observations[other];
    // Where the outcome is not defined, surviving one case is luck, if others of its kind are
    // fatal.
    const bool lucky = is_risky(*observed.forecast) && has_failed(other, [&](const Signature& its) {
                         return its.is_fatal() && its.input == signature.input;
                       });
    if (lucky || (observed.transcript.failure && failed == kFrom)) {
      if (failed == kTo) {
        take_shared_failure(evidence);
      }
      return;
    }
    Finding finding = finding_of(evidence);
    finding.expected = {name_of(other),
                        outcome_at(trial, observed.transcript, evidence.difference.step)};
    add(std::move(finding), failed == kTo ? Change::breaks : Change::fixes);
  }

  static std::string outcome_at(const Trial& trial, const Transcript& transcript,
                                std::size_t step) {
    for (std::size_t at = 0; at < transcript.replies.size(); ++at) {
      if (trial.plan.exchanges[at].step == step) {
        return show(transcript.replies[at]);
      }
    }
    return transcript.failure.value_or(Failure{}).detail;
  }

  void take_shared_failure(const Evidence& on_to) {
    Finding finding = finding_of(on_to);
    if (on_to.difference.signature.is_fatal()) {
      finding.targets = {name_of(kFrom), name_of(kTo)};
      add(std::move(finding), Change::remains);
    } else {
      add_quirk(std::move(finding));
    }
  }

  // Whether a side does at `step` what today's Redis does, given its own sparse limit.
  [[nodiscard]] bool is_right(const Trial& trial, std::size_t subject, std::size_t step) const {
    const hll::Model newest(hll::newest_profile(), bench_.subjects()[subject].facts().sparse_limit);
    const Observation observed{std::make_shared<const Forecast>(trial.plan, newest),
                               trial.observations[subject].transcript};
    const std::vector<Difference> differences = judge(trial.plan, observed).differences;
    return std::none_of(differences.begin(), differences.end(), [&](const Difference& one) {
      return one.step <= step && one.signature.field != kWordingField;
    });
  }

  // A target that differs from itself makes any comparison with it meaningless.
  bool both_are_unsteady(const Trial& first, const Evidence& evidence) {
    const Trial second = bench_.run(evidence.shown_by, evidence.manner);
    return !compare(first.plan, first.observations[kFrom], second.observations[kFrom])
                .differences.empty() &&
           !compare(first.plan, first.observations[kTo], second.observations[kTo])
                .differences.empty();
  }

  void take_difference(const Evidence& evidence) {
    const Difference& difference = evidence.difference;
    if (difference.signature.field == kWordingField) {
      notes_.insert(fmt::format("An error of {} is worded differently: {} becomes {}",
                                evidence.shown_by.steps[difference.step][0].bytes(),
                                difference.expected, difference.actual));
      return;
    }
    const Trial trial = bench_.run(evidence.shown_by, evidence.manner);
    Finding finding = finding_of(evidence);
    if (both_are_unsteady(trial, evidence)) {
      finding.title += " from run to run";
      add_quirk(std::move(finding));
      return;
    }
    const bool from_is_right = is_right(trial, kFrom, difference.step);
    const bool to_is_right = is_right(trial, kTo, difference.step);
    if (from_is_right == to_is_right) {
      finding.targets.clear();
      add(std::move(finding), Change::changes);
    } else if (to_is_right) {
      finding.targets = {name_of(kFrom)};
      std::swap(finding.expected, finding.actual);
      finding.shown_by.profile = hll::newest_profile().name;
      add(std::move(finding), Change::fixes);
    } else {
      finding.shown_by.profile = hll::newest_profile().name;
      add(std::move(finding), Change::breaks);
    }
  }

  // TO departs from its profile where FROM does the same, or where FROM could not be compared.
  void take_departure(const Evidence& evidence) {
    const Difference& difference = evidence.difference;
    if (difference.signature.field == kWordingField) {
      notes_.insert(fmt::format("{} words an error unlike Redis: {} in place of {}", name_of(kTo),
                                difference.actual, difference.expected));
    } else if (reproduce(bench_, evidence.shown_by, {kFrom}, difference.signature,
                         evidence.manner)) {
      add_quirk(finding_of(evidence));
    } else {
      add(finding_of(evidence), Change::changes);
    }
  }

  Bench& bench_;
  std::span<const Evidence> all_;
  Report& report_;
  std::set<std::string> notes_;
};

}  // namespace

void interpret(Bench& bench, std::span<const Evidence> all, Report& report) {
  Interpreter(bench, all, report).run();
}

}  // namespace hllcheck
