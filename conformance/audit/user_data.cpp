#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/parts.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kLargestValueTried = 64 << 20;
// With a different estimator every key differs, so later keys are confirmed without a restart.
constexpr std::size_t kMostFreshStarts = 30;
constexpr std::size_t kCountingStep = 2;

std::optional<Mismatch> first_change(const Trial& trial, std::span<const Subject> subjects) {
  const Transcript& from = trial.executions[kFrom].transcript;
  const Transcript& to = trial.executions[kTo].transcript;
  const std::size_t failed = to.failure ? kTo : kFrom;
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
                                  reply_or_failure(from, step));
  mismatch.actual = reply_or_failure(to, step);
  mismatch.evidence.log.clear();  // a crash report may quote the value
  return mismatch;
}

// Uses one stored value at a time on scratch servers of both versions.
class KeyTrials {
 public:
  explicit KeyTrials(CaseRunner runner) : runner_(std::move(runner)) {
    runner_.set_reading_back(false);
  }

  // Returns false if a target cannot take the value.
  bool run(const std::string& value) {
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

  // Returns a finding, still without a key, if the last value crashed a version or the two treated
  // it differently. It also gives the upgrade the shift of the value's count.
  std::optional<Finding> judge(Upgrade& upgrade) {
    const std::vector<Subject>& subjects = runner_.subjects();
    const std::vector<hll::Reply>& before = trial_.executions[kFrom].transcript.replies;
    const std::vector<hll::Reply>& after = trial_.executions[kTo].transcript.replies;
    if (std::min(before.size(), after.size()) > kCountingStep && before[kCountingStep].number > 0 &&
        after[kCountingStep].number > 0) {
      upgrade.own_shifts.add(before[kCountingStep].number, after[kCountingStep].number);
    }
    std::optional<Trial> again;
    Outcome outcome = triage_check("One of your keys", *subjects[kTo].target, [&] {
      if (again) {
        runner_.run(*again, {.fresh = second_tries_++ < kMostFreshStarts});
      }
      if (const std::optional<Mismatch> change = first_change(again ? *again : trial_, subjects)) {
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
    finding.actual.who = subjects[kTo].role;
    if (finding.signature.is_failure()) {
      const bool crashes_new = outcome.blamed == subjects[kTo].target.get();
      const bool crashes_both =
          crashes_new && trial_.executions[kTo].transcript.failure &&
          fails_alike(trial_, kFrom, trial_.judgement({kTo}).differences.back(),
                      crash_state_of(trial_.executions[kTo].transcript.failure));
      finding.id = "data.kills";
      finding.title =
          fmt::format("One of your keys crashes {}",
                      crashes_both ? "both versions" : subjects[crashes_new ? kTo : kFrom].role);
      finding.change =
          change_of(seen_on(crashes_new, crashes_both ? Presence::present : Presence::absent));
      upgrade.own_key_crashes_new = upgrade.own_key_crashes_new || crashes_new;
    } else if (finding.signature.kind == Kind::estimate) {
      finding.id = "data.count-changes";
      finding.title = "One of your keys has a different count on the new version";
      finding.remedies = {{kExpectCountsToJump}};
    } else {
      finding.id = "data.acceptance-changes";
      finding.title = "One of your keys is accepted by one version and rejected by the other";
    }
    finding.signature = {Kind::data};
    return finding;
  }

 private:
  CaseRunner runner_;
  Trial trial_;
  std::size_t second_tries_ = 0;
};

// What one upgrade learns from the user's keys.
class KeyAudit {
 public:
  KeyAudit(const UpgradeServers& servers, std::string source, const AuditOptions& options)
      : upgrade_(servers.upgrade),
        trials_(servers.runner.clone()),
        findings_(options.most_keys),
        source_(std::move(source)) {}

  // If its servers fail, this upgrade gets a gap, and the others go on.
  void take(const StoredValue& stored, const std::vector<Finding>& bugs) {
    if (remarks_.gaps.empty()) {
      remarks_.attempt("The rest of " + source_, [&] { try_value(stored, bugs); });
    }
  }

  void finish(const Results& of_reading, bool has_pattern) {
    remarks_.take_in(of_reading);
    if (left_out_ > 0) {
      remarks_.add_gap({grouped(left_out_) + " of your values",
                        "each is larger than 64 MiB, or one of the versions does not accept it"});
    } else if (tried_ == 0 && remarks_.gaps.empty()) {
      remarks_.add_gap(
          {"Your own keys",
           fmt::format(
               "{} contains no HyperLogLog{}. Check that --data names the right backup or server",
               source_, has_pattern ? " that matches --match" : "")});
    }
    Report& report = upgrade_.report;
    report.verdict.push_back(
        answer_of("data", "Your own keys", changed_ > 0, remarks_.gaps.empty(),
                  changed_ == 0 && tried_ > 0
                      ? fmt::format("both versions treat all {} in {} the same",
                                    counted(tried_, "HyperLogLog"), source_)
                      : fmt::format("the versions differ on {} of {} in {}", grouped(changed_),
                                    counted(tried_, "HyperLogLog"), source_)));
    report.counts["hll_keys"] = tried_;
    upgrade_.has_tried_keys = tried_ > 0;
    findings_.move_to(report);
    report.take_in(remarks_);
  }

 private:
  void try_value(const StoredValue& stored, std::vector<Finding> bugs) {
    for (Finding& bug : bugs) {
      bug.change = change_of(kOnBoth);  // an upgrade fixes no key
      bug.targets = {source_};
      add(std::move(bug), stored);
    }
    const bool was_run = stored.is_whole() && trials_.run(stored.bytes);
    ++(was_run ? tried_ : left_out_);
    if (std::optional<Finding> finding = was_run ? trials_.judge(upgrade_) : std::nullopt) {
      add(std::move(*finding), stored);
      ++changed_;
    }
  }

  void add(Finding finding, const StoredValue& stored) {
    place_finding(finding, stored, source_);
    findings_.add(std::move(finding), stored.node);
  }

  Upgrade& upgrade_;
  KeyTrials trials_;
  KeyFindings findings_;
  std::string source_;
  Results remarks_;
  std::uint64_t tried_ = 0;
  std::uint64_t left_out_ = 0;
  std::uint64_t changed_ = 0;
};

}  // namespace

void audit_user_data(std::span<const UpgradeServers> upgrades, const DataSource& source,
                     const AuditOptions& options,
                     const std::function<void(const StoredValue&)>& also_visit) {
  const std::string& name = source->about.name;
  std::deque<KeyAudit> audits;
  for (const UpgradeServers& servers : upgrades) {
    audits.emplace_back(servers, name, options);
  }
  const auto try_value = [&](const StoredValue& stored) {
    const std::vector<Finding> bugs = findings_of(diagnose(stored));
    for (KeyAudit& audit : audits) {
      audit.take(stored, bugs);
    }
    also_visit(stored);
  };
  Reading reading;
  Results common;
  try {
    common.attempt("The rest of " + name, [&] {
      source->read({try_value, kLargestValueTried}, reading, *options.progress);
    });
  } catch (const InputError& error) {
    // It is too late to refuse the source: the audit's other results would be lost.
    common.add_gap({"The rest of " + name, error.what()});
  }
  add_reading(common, reading);
  if (!options.data.match.empty()) {
    common.not_tested.push_back("Keys that do not match " + quote(options.data.match) + ".");
  }
  for (KeyAudit& audit : audits) {
    audit.finish(common, !options.data.match.empty());
  }
}

}  // namespace hllcheck::conformance
