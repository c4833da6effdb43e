#include "harness/triage/advisories.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/fixture/safety.hpp"
#include "harness/run/probes.hpp"
#include "harness/triage/cases.hpp"
#include "harness/triage/outcome.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

// Corrupted memory need not show every time.
constexpr int kTriesToConfirm = 4;

// The oracle is not asked, since it would walk 64 MiB.
Transcript pull_trigger(Target& target, const Case& trigger, Duration timeout) {
  const Plan plan = make_plan(trigger, false);
  Transcript transcript = target.run(plan, plan.exchanges.size(), {true, timeout});
  for (std::size_t at = 0; at < transcript.replies.size(); ++at) {
    const hll::Reply& reply = transcript.replies[at];
    if ((at == 0 && reply != hll::Reply::ok()) || is_refusal_to_serve(reply) ||
        disowns_command(reply)) {
      throw CheckError(
          fmt::format("the target replies to the {} in the test for this vulnerability with {}",
                      plan.exchanges[at].command[0], show(reply)));
    }
  }
  if (transcript.failure && transcript.failure->type == Failure::Type::hang) {
    throw CheckError("in the test for this vulnerability, the target " +
                     transcript.failure->detail);
  }
  return transcript;
}

bool withstands(const Transcript& transcript, bool must_refuse) {
  return !transcript.failure && (!must_refuse || transcript.replies.at(1).is_error());
}

// If a harmless value fails in the same way, the server has another bug, and the trigger proves
// nothing.
bool passes_control(Target& target, const Vulnerability& check, Case control, Duration timeout) {
  if (check.defuse != nullptr) {
    check.defuse(control.steps[0][2]);
  } else {
    control.steps[0][2] = hll::serialize({});
  }
  target.discard();
  return withstands(pull_trigger(target, control, timeout), check.defuse != nullptr);
}

Finding finding_of_trigger(const CaseRunner& runner, std::size_t subject, const Case& trigger,
                           const Transcript& transcript, bool confirmed) {
  const Plan plan = make_plan(trigger, false);
  const Execution execution{
      std::make_shared<const CasePrediction>(plan, hll::Model(hll::newest_profile())), transcript};
  Finding finding = make_finding({{subject},
                                  judge(plan, execution).differences.back(),
                                  trigger,
                                  transcript.failure,
                                  kCarefully,
                                  confirmed},
                                 runner.subjects());
  finding.evidence.shown_by.profile = hll::newest_profile().name;
  return finding;
}

// It is fixed if it does what a fixed build does with every trigger.
void pull_triggers(Advisory& advisory, const Vulnerability& check, CaseRunner& runner,
                   std::size_t subject) {
  Target& target = *runner.subjects()[subject].target;
  std::size_t withstood = 0;
  for (const Case& trigger :
       target.facts().features.has(Feature::load) ? check.triggers() : std::vector<Case>()) {
    if (target.reason_to_skip(make_plan(trigger, false))) {
      continue;
    }
    const Transcript transcript = pull_trigger(target, trigger, runner.timeout());
    if (withstands(transcript, check.must_refuse)) {
      ++withstood;
      continue;
    }
    const std::optional<Failure>& failure = transcript.failure;
    advisory.evidence =
        fmt::format("on {} of a crafted value, the target {}", trigger.steps[1][0].bytes(),
                    failure ? failure->detail : "replies " + show(transcript.replies[1]));
    bool reproduced = false;
    for (int tries = 0; tries < kTriesToConfirm && !reproduced; ++tries) {
      target.discard();
      reproduced = !withstands(pull_trigger(target, trigger, runner.timeout()), check.must_refuse);
    }
    const bool is_telling = !failure || signature_of(*failure).kind == Kind::crash;
    if (!reproduced) {
      advisory.evidence += ", but this did not reproduce";
      advisory.finding = finding_of_trigger(runner, subject, trigger, transcript, false);
    } else if (is_telling && passes_control(target, check, trigger, runner.timeout())) {
      advisory.exposure = Exposure::affected;
      advisory.finding = finding_of_trigger(runner, subject, trigger, transcript, true);
      return;
    } else {
      advisory.evidence += ", but a different bug of the target explains that";
    }
  }
  if (advisory.evidence.empty()) {
    advisory.exposure = withstood > 0 ? Exposure::fixed : Exposure::unknown;
    advisory.evidence = withstood > 0
                            ? fmt::format("the target {} all {} crafted values",
                                          check.must_refuse ? "rejects" : "survives", withstood)
                            : "the target does not accept values in Redis's format";
  }
}

Advisory attempted(Advisory advisory, const std::function<void(Advisory&)>& check) {
  if (const std::optional<std::string> error = error_in([&] { check(advisory); })) {
    advisory.evidence = *error;
    advisory.is_gap = true;
  }
  return advisory;
}

// A refusal proves little, since a build with half of the fix refuses too. The user asked for this
// probe, so it bypasses the client and its safety rule.
void send_small_probe(Target& target, std::string_view body, Advisory& advisory) {
  const std::unique_ptr<Host> host = target.host({});
  const std::string key = host->key_prefix() + "probe";
  const std::unique_ptr<Connection> connection = host->connect();
  const InterruptShield shield;
  connection->ask({"SET", key, hll::serialize({}).substr(0, hll::kHeaderSize).append(body), "EX",
                   kExpirySeconds},
                  kDefaultTimeout);
  const std::optional<hll::Reply> reply =
      connection->ask({"PFCOUNT", key, key + ":missing"}, kDefaultTimeout);
  const bool was_stored = connection->ask({"DEL", key}, kDefaultTimeout) == hll::Reply::integer(1);
  if (was_stored && reply == hll::Reply::integer(0)) {
    advisory = {advisory.id, Exposure::affected,
                "the server accepts the malformed value of --probe, which a fixed server rejects"};
    advisory.finding = Finding{.id = "advisory." + lower_case(advisory.id),
                               .signature = {Kind::crash},
                               .title = "A crafted stored value can crash the server",
                               .severity = Severity::critical,
                               .targets = {target.facts().name},
                               .expected = {"expected", "an error"},
                               .actual = {target.facts().name, advisory.evidence}};
  } else {
    advisory.evidence =
        fmt::format("the malformed value of --probe gets {}, which is inconclusive; {}",
                    reply ? show(*reply) : "no reply", advisory.evidence);
  }
}

Advisory check_huge_element(const Target& target, Duration timeout) {
  Outcome outcome = triage_check("The element of 2 GiB", target, [&] {
    const std::optional<Failure> failure = bug_on_huge_element(target, timeout);
    // The kernel kills a server that runs out of memory. That is no bug in the server.
    if (failure && (failure->signal == "SIGKILL" || failure->type == Failure::Type::hang)) {
      throw CheckError("on PFADD of a 2 GiB element, the server " + failure->detail +
                       ". Check that this machine has 4 GiB of free memory for each server");
    }
    if (failure) {
      throw Mismatch(*failure);
    }
    return Outcome::passed(1);
  });
  if (!outcome.finding) {
    return outcome.result() == Result::passed
               ? Advisory{kHugeElementAdvisory, Exposure::fixed,
                          "the server adds a 2 GiB element correctly"}
               : Advisory{kHugeElementAdvisory, Exposure::unknown, outcome.detail, true};
  }
  outcome.finding->id = std::string("advisory.") + kHugeElementAdvisory;
  outcome.finding->title = "PFADD fails on an element of 2 GiB";
  outcome.finding->needs = Needs{{"PFADD"}, {"proto-max-bulk-len above 2gb"}, false};
  outcome.finding->severity = severity_of(*outcome.finding);
  return {kHugeElementAdvisory, Exposure::affected,
          "on PFADD of a 2 GiB element, the server " + outcome.detail, false, outcome.finding};
}

bool shows_the_same_bug(const Finding& one, const Finding& proof) {
  const Signature& its = one.signature;
  if (proof.is_named()) {
    return one.id == proof.id;
  }
  const bool is_alike =
      proof.signature.is_failure() ? its.is_failure() : its.command == proof.signature.command;
  return its.input == proof.signature.input && is_alike &&
         one.evidence.shown_by.content.circumstances.empty();
}

}  // namespace

std::vector<Advisory> check_advisories(CaseRunner& runner, std::size_t subject,
                                       AdvisoryOptions options) {
  Target& target = *runner.subjects()[subject].target;
  const Features& features = target.facts().features;
  std::vector<Advisory> advisories;
  for (const Vulnerability& bug : vulnerabilities()) {
    if (!features.has(Feature::keyspace) &&
        (bug.triggers == nullptr || !features.has(Feature::load))) {
      continue;  // it cannot apply to this library
    }
    Advisory& advisory = advisories.emplace_back(Advisory{bug.id});
    if (target.is_shared()) {
      advisory = hinted_advisories(target.facts().version).at(advisories.size() - 1);
      if (options.probes && !bug.small_probe.empty()) {
        advisory = attempted(
            advisory, [&](Advisory& one) { send_small_probe(target, bug.small_probe, one); });
      }
    } else if (!options.sends_triggers) {
      advisory.evidence = "this run was limited to some of the checks";
    } else if (bug.triggers != nullptr) {
      advisory =
          attempted(advisory, [&](Advisory& one) { pull_triggers(one, bug, runner, subject); });
      target.discard();
    } else if (options.sends_huge_element) {
      advisory = check_huge_element(target, runner.timeout());
    } else {
      advisory.evidence = "not tested, because only audit --huge-element sends so large an element";
    }
  }
  return advisories;
}

std::vector<Finding> take_advisories(Results& results, const std::string& target,
                                     std::span<const Advisory> advisories) {
  std::vector<Finding> unshown;
  for (const Advisory& advisory : advisories) {
    if (advisory.is_gap) {
      results.add_gap({fmt::format("Whether {} has {}", target, advisory.id), advisory.evidence});
    }
    if (!advisory.finding) {
      continue;
    }
    const auto name_it = [&](Finding& finding) {
      if (advisory.exposure == Exposure::affected && finding.advisory.empty()) {
        finding.advisory = advisory.id;
      }
    };
    bool is_shown = false;
    for (Finding& finding : results.findings) {
      if (contains(finding.targets, target) && shows_the_same_bug(finding, *advisory.finding)) {
        is_shown = true;
        name_it(finding);
      }
    }
    if (!is_shown) {
      name_it(unshown.emplace_back(*advisory.finding));
    }
  }
  return unshown;
}

}  // namespace hllcheck::harness
