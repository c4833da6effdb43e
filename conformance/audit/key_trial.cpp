#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/parts.hpp"
#include "conformance/audit/upgrade/change.hpp"
#include "conformance/spec/check/context.hpp"
#include "harness/run/run_case.hpp"

namespace hllcheck::conformance {
namespace {

// With another estimator every key differs, so later ones are tried again on the same servers.
constexpr std::size_t kMostFreshStarts = 30;
constexpr std::size_t kCountingStep = 2;

std::string outcome_of_step(const Trial& trial, std::size_t subject, std::size_t step) {
  const Transcript& transcript = trial.executions[subject].transcript;
  return step < transcript.replies.size() ? show(transcript.replies[step])
                                          : transcript.failure.value_or(Failure{}).detail;
}

std::optional<Mismatch> first_change(const Trial& trial, std::span<const Subject> subjects,
                                     std::size_t new_version) {
  const Transcript& from = trial.executions[kFrom].transcript;
  const Transcript& to = trial.executions[new_version].transcript;
  const std::size_t failed = to.failure ? new_version : kFrom;
  const Transcript& cut_short = trial.executions[failed].transcript;
  std::size_t step =
      cut_short.failure ? std::min(cut_short.replies.size(), trial.plan.exchanges.size() - 1) : 0;
  while (!cut_short.failure && (from.replies[step] == to.replies[step] ||
                                (from.replies[step].is_error() && to.replies[step].is_error()))) {
    if (++step == trial.plan.exchanges.size()) {
      return std::nullopt;
    }
  }
  const bool both_reply =
      !cut_short.failure && !from.replies[step].is_error() && !to.replies[step].is_error();
  Mismatch mismatch = cut_short.failure
                          ? Mismatch(*cut_short.failure, subjects[failed].target.get())
                          : Mismatch(both_reply ? Kind::estimate : Kind::reply, "", "");
  mismatch.expected = fmt::format("{} {}", label_of(trial.plan.exchanges[step].command),
                                  outcome_of_step(trial, kFrom, step));
  mismatch.actual = outcome_of_step(trial, new_version, step);
  mismatch.evidence.log.clear();  // a crash report may quote the value
  return mismatch;
}

}  // namespace

KeyTrials::KeyTrials(CaseRunner runner) : runner_(std::move(runner)) {
  runner_.set_reading_back(false);
}

bool KeyTrials::run(const std::string& value) {
  // A union is counted from the registers, whatever is cached.
  static const Case kUses =
      case_of("PFMERGE d k; PFCOUNT k k; PFCOUNT k; PFADD k a; PFADD k element(0,33); PFCOUNT k");
  Case whole{{Step{"SET", "k", value}}};
  whole.add_all(kUses);
  trial_ = runner_.prepare(whole);
  if (runner_.reason_to_skip(trial_.plan)) {
    return false;
  }
  runner_.run(trial_, {});
  return !runner_.refused_step(trial_);
}

std::optional<Finding> KeyTrials::judge(Upgrade& upgrade) {
  const std::vector<Subject>& subjects = runner_.subjects();
  const std::vector<hll::Reply>& before = trial_.executions[kFrom].transcript.replies;
  const std::vector<hll::Reply>& after = trial_.executions[upgrade.to].transcript.replies;
  if (std::min(before.size(), after.size()) > kCountingStep && before[kCountingStep].number > 0 &&
      after[kCountingStep].number > 0) {
    upgrade.own_shifts.add(before[kCountingStep].number, after[kCountingStep].number);
  }
  std::optional<Trial> again;
  Outcome outcome = triage_check("A key of yours", *subjects[upgrade.to].target, [&] {
    if (again) {
      runner_.run(*again, {.fresh = second_tries_++ < kMostFreshStarts});
    }
    if (const std::optional<Mismatch> change =
            first_change(again ? *again : trial_, subjects, upgrade.to)) {
      again = trial_;
      throw Mismatch(*change);
    }
    return Outcome::passed(after.size());
  });
  upgrade.report.take_in(std::move(outcome.aside));
  if (outcome.is_gap()) {
    upgrade.report.add_gap({"Some of your keys", outcome.detail});
  }
  if (!outcome.finding) {
    return std::nullopt;
  }
  Finding& finding = *outcome.finding;
  finding.change = change_of(kOnNeither);
  finding.targets.clear();
  finding.expected.who = subjects[kFrom].role;
  finding.actual.who = subjects[upgrade.to].role;
  if (finding.signature.is_failure()) {
    const bool crashes_new = outcome.blamed == subjects[upgrade.to].target.get();
    const bool crashes_both =
        crashes_new && trial_.executions[upgrade.to].transcript.failure &&
        fails_alike(trial_, kFrom, trial_.judgement({upgrade.to}).differences.back(),
                    crash_state_of(trial_.executions[upgrade.to].transcript.failure));
    finding.id = "data.kills";
    finding.title = fmt::format(
        "A key of yours brings {} down",
        crashes_both ? "both versions" : subjects[crashes_new ? upgrade.to : kFrom].role);
    finding.change =
        change_of(seen_on(crashes_new, crashes_both ? Presence::present : Presence::absent));
    upgrade.own_key_crashes_new = upgrade.own_key_crashes_new || crashes_new;
  } else if (finding.signature.kind == Kind::estimate) {
    finding.id = "data.count-changes";
    finding.title = "A key of yours gets another count";
    finding.remedies = {{kExpectAStep}};
  } else {
    finding.id = "data.acceptance-changes";
    finding.title = "A key of yours is refused by one version only";
  }
  finding.signature = {Kind::data};
  return finding;
}

}  // namespace hllcheck::conformance
