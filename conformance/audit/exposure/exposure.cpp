#include "conformance/audit/exposure/exposure.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/parallel.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// Published as redis/redis#14942. Redis 8.6.2 and Valkey 9.1.0 still fail the check.
constexpr const char* kLoneKeyFix = ". Redis 8.8.0 mends it";

std::vector<std::string> commands_of(const Case& source) {
  std::vector<std::string> commands;
  for (const Step& step : source.steps) {
    const std::string command = upper_case(step[0].bytes());
    if (command != "CONFIG") {
      add_once(commands, command);
    }
  }
  return commands;
}

bool stores_raw_value(const Step& step) {
  return step.size() > 2 && step.back().bytes().starts_with(hll::kMagic) &&
         !is_pf_command({step[0].bytes()});
}

// A server may get into any circumstance, so these do not affect whether the bug is reachable.
void add_needs_of(Circumstances circumstances, Needs& needs) {
  for (const Circumstance one : circumstances.list()) {
    add_once(needs.commands, std::string(facts_of(one).command));
    add_once(needs.settings, std::string(facts_of(one).setting));
  }
  std::erase(needs.commands, "");
  std::erase(needs.settings, "");
}

// Runs the experiments on one subject. Threads take turns.
class ExposureMeter {
 public:
  ExposureMeter(CaseRunner runner, std::size_t subject, const Clients& clients)
      : runner_(std::move(runner)), subject_(subject), clients_(clients) {
    runner_.set_reading_back(false);
  }

  void measure(Finding& finding) {
    if (!is_dangerous(finding.signature) || finding.needs) {
      return;
    }
    const std::lock_guard lock(mutex_);
    const std::string key = finding.id + "\n" + to_text(finding.evidence.shown_by.content);
    if (!measured_.contains(key)) {
      measured_.emplace(key, exposure_of(finding));
    }
    const BugExposure& exposure = measured_[key];
    finding.title = exposure.title.empty() ? finding.title : exposure.title;
    finding.needs = exposure.needs;
    add_needs_of(finding.evidence.shown_by.content.circumstances, *finding.needs);
    finding.remedies = exposure.remedies;
    if (!exposure.users.empty()) {
      finding.remarks.push_back({"reached_by", exposure.users, exposure.users});
    }
    finding.severity = severity_of(finding);
  }

 private:
  [[nodiscard]] const Target& target() const { return *runner_.subjects()[subject_].target; }

  const ClientExposure& of_clients() {
    return of_clients_ ? *of_clients_ : of_clients_.emplace(target(), clients_, runner_.timeout());
  }

  bool crashes(const Case& source) {
    return runner_.run(source, kCarefully, Comparison{subject_}).has_failure();
  }

  // A bug that cannot be tried counts as reachable.
  BugExposure exposure_of(const Finding& finding) {
    const Signature& signature = finding.signature;
    const bool can_be_tried = !target().is_shared() && finding.evidence.confirmed;
    if (can_be_tried && signature.field == kPastAclField) {
      return of_acl_bypass(signature.command.substr(0, signature.command.find(' ')));
    }
    if (finding.evidence.has_case()) {
      const Case& trigger = finding.evidence.shown_by.content;
      return can_be_tried && signature.kind == Kind::crash ? of_crash(trigger, signature)
                                                           : BugExposure{{commands_of(trigger)}};
    }
    return signature.command.empty() ? BugExposure{}
                                     : BugExposure{Needs{.commands = {signature.command}}};
  }

  BugExposure of_crash(Case trigger, const Signature& signature) {
    const TargetFacts& facts = target().facts();
    if (const std::optional<Case> plain = rebuilt_with_pfadd(trigger);
        plain && *plain != trigger && crashes(*plain)) {
      trigger = *plain;
    }
    // A case that sets no limit may still crash only because of the limit in the configuration.
    if (!sets_sparse_limit(trigger) && facts.sparse_limit != hll::kDefaultSparseLimit &&
        facts.features.has(Feature::sparse_limit) && is_valid_data(signature.input)) {
      Case by_default = trigger;
      by_default.steps.insert(by_default.steps.begin(), set_sparse_limit(hll::kDefaultSparseLimit));
      if (!crashes(by_default)) {
        trigger = with_sparse_limit(by_default, facts.sparse_limit);
      }
    }
    // A valid value needs no SET, since a restart or replication stores it in the same way.
    const bool stores =
        !is_valid_data(signature.input) && std::ranges::any_of(trigger.steps, stores_raw_value);
    if (!sets_sparse_limit(trigger)) {
      return of_clients().of_crash(trigger, {commands_of(trigger)}, stores);
    }
    const LimitRange range = measure_limit_range(runner_, subject_, trigger, signature);
    trigger = range.without_stored_value.value_or(trigger);
    BugExposure exposure{
        {commands_of(trigger), {"hll-sparse-max-bytes " + range.text()}, range.includes_own}};
    if (range.includes_own) {
      exposure =
          of_clients().of_crash(trigger, exposure.needs, stores && !range.without_stored_value);
    }
    exposure.remedies = {safe_limit_remedy(trigger, range)};
    return exposure;
  }

  Remedy safe_limit_remedy(const Case& trigger, const LimitRange& range) {
    const std::uint64_t safe =
        range.includes_own ? hll::kDefaultSparseLimit : target().facts().sparse_limit;
    return {range.includes_own ? fmt::format("Set hll-sparse-max-bytes {}, the default. It costs "
                                             "nothing: small sets then take less memory.",
                                             safe)
                               : fmt::format("Leave hll-sparse-max-bytes at {}, and let only "
                                             "administrators run CONFIG SET. It costs nothing.",
                                             safe),
            !contains(range.limits, safe) && !crashes(with_sparse_limit(trigger, safe))};
  }

  BugExposure of_acl_bypass(const std::string& command) {
    BugExposure exposure = of_clients().of_acl_bypass(command);
    AclBypass seen;
    try {
      seen = try_acl_bypass(target(), command, runner_.timeout());
    } catch (const Mismatch&) {
      return exposure;  // the finding's own title says what is known
    }
    if (!seen.text().empty()) {
      const bool is_harmless = !seen.reads && !seen.changes;
      const bool is_published = command == "PFMERGE" && seen.needs_lone_key && is_harmless;
      const bool says_its_limit = is_harmless && exposure.needs.is_reachable;
      exposure.title = fmt::format("{} lets a user {} outside its ACL{}{}", command, seen.text(),
                                   says_its_limit ? ", but read or change no set" : "",
                                   is_published ? kLoneKeyFix : "");
    }
    return exposure;
  }

  std::mutex mutex_;
  CaseRunner runner_;
  std::size_t subject_;
  const Clients& clients_;
  std::optional<ClientExposure> of_clients_;
  /// By id and case, since the old version's findings are in every upgrade.
  std::map<std::string, BugExposure> measured_;
};

}  // namespace

void measure_exposure(const CaseRunner& runner, std::span<const Clients> clients,
                      std::span<Upgrade> upgrades, const RunContext& context) {
  context.progress->show("Measuring exposure", 0, upgrades.size());
  std::deque<ExposureMeter> meters;
  for (std::size_t i = 0; i < clients.size(); ++i) {
    meters.emplace_back(runner.clone(), i, clients[i]);
  }
  in_parallel(upgrades.size(), context.jobs, [&](std::size_t i) {
    Report& report = upgrades[i].report;
    for (auto* findings : {&report.findings, &report.warnings}) {
      for (Finding& finding : *findings) {
        const bool is_on_old = finding.change.value_or(Change::fixes) == Change::fixes;
        report.attempt("What some faults need",
                       [&] { meters[is_on_old ? kFrom : upgrades[i].to].measure(finding); });
      }
    }
  });
}

}  // namespace hllcheck::conformance
