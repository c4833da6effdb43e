#include "conformance/audit/exposure/exposure.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// Published as redis/redis#14942. Redis 8.6.2 and Valkey 9.1.0 still fail the check.
constexpr const char* kLoneKeyFix = "Redis 8.8.0";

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

std::string command_of(const Signature& signature) {
  return std::string(text_before(signature.command, " "));
}

// A valid value needs no SET, since a restart or replication stores it in the same way.
bool needs_raw_value(const Case& source, const Signature& signature) {
  return !is_valid_data(signature.input) && std::ranges::any_of(source.steps, stores_raw_value);
}

// If the new version crashes on this command under any settings, no experiment on it can show which
// settings an older crash needs.
bool is_hidden_by_a_new_crash(const Finding& finding, const Report& report) {
  return sets_sparse_limit(finding.evidence.shown_by.content) &&
         std::ranges::any_of(report.findings, [&](const Finding& other) {
           const Case& its = other.evidence.shown_by.content;
           return other.change == Change::breaks && other.signature.is_fatal() &&
                  is_valid_data(other.signature.input) && its.circumstances.empty() &&
                  !sets_sparse_limit(its) &&
                  contains(commands_of(finding.evidence.shown_by.content),
                           command_of(other.signature));
         });
}

// Runs the experiments on one subject.
class ExposureMeter {
 public:
  ExposureMeter(const CaseRunner& runner, std::size_t subject, const Clients& clients,
                Traffic* traffic, const RunContext& context, const Report& report)
      : runner_(runner.clone()),
        subject_(subject),
        clients_(clients),
        traffic_(traffic),
        context_(context),
        report_(report) {
    runner_.set_reading_back(false);
  }

  void measure(Finding& finding) {
    if (!is_dangerous(finding.signature)) {
      return mark_if_out_of_reach(finding);
    }
    if (finding.needs && finding.advisory != kHugeElementAdvisory) {
      return;
    }
    const BugExposure exposure = exposure_of(finding);
    finding.title = exposure.title.empty() ? finding.title : exposure.title;
    finding.fixed_in = exposure.fixed_in;
    finding.needs = exposure.needs;
    add_needs_of(finding.evidence.shown_by.content.circumstances, *finding.needs);
    add_to(finding, exposure.remedies);
    if (!exposure.users.empty()) {
      finding.remarks.push_back({"reached_by", exposure.users, exposure.users});
    }
    finding.severity = severity_of(finding);
  }

  // Versions have different commands, so a workaround for one may not work on the other.
  void add_stopgaps(Finding& finding) {
    add_to(finding, filtered(exposure_of(finding).remedies,
                             [](const Remedy& one) { return one.stopgap.has_value(); }));
  }

 private:
  [[nodiscard]] const Target& target() const { return *runner_.subjects()[subject_].target; }

  ClientExposure& of_clients() {
    return of_clients_ ? *of_clients_ : of_clients_.emplace(target(), clients_, context_, traffic_);
  }

  void add_to(Finding& finding, std::vector<Remedy> remedies) const {
    for (Remedy& remedy : remedies) {
      const auto same = std::ranges::find_if(finding.remedies, [&](Remedy other) {
        if (other.stopgap) {
          other.stopgap->versions.clear();
        }
        return other == remedy;
      });
      Remedy& kept =
          same != finding.remedies.end() ? *same : finding.remedies.emplace_back(std::move(remedy));
      if (kept.stopgap) {
        kept.stopgap->versions.insert(kept.stopgap->versions.begin(),
                                      runner_.subjects()[subject_].role);
      }
    }
  }

  // A finding from the user's own keys or traffic, or from the migration, is always reachable.
  void mark_if_out_of_reach(Finding& finding) {
    if (!needs_action(finding) || finding.needs || target().is_shared() ||
        finding.origin == Origin::workload || finding.is_of_stored_key() ||
        finding.signature.kind == Kind::migration) {
      return;
    }
    const std::string command = command_of(finding.signature);
    const Case& source = finding.evidence.shown_by.content;
    const std::string missing = of_clients().missing_user(
        contains(kPfCommandNames, command) ? command : "",
        finding.origin == Origin::a_case && needs_raw_value(source, finding.signature));
    if (!missing.empty()) {
      finding.needs = Needs{commands_of(source), {missing}, false};
      finding.remedies = {
          {"Keep your current ACL rules, under which no client can trigger this difference."}};
    }
  }

  // Every command parses a damaged value, and which of them survive that is a matter of luck.
  [[nodiscard]] std::vector<std::string> commands_that_crash_like(const Finding& finding) const {
    std::vector<std::string> all{"PFADD", "PFCOUNT", "PFMERGE", "PFDEBUG"};
    if (finding.signature.command == "PFSELFTEST") {
      return {finding.signature.command};
    }
    if (!is_valid_data(finding.signature.input) || !contains(all, command_of(finding.signature))) {
      return all;
    }
    return filtered(all, [&](const std::string& command) {
      return command == command_of(finding.signature) ||
             std::ranges::any_of(report_.findings, [&](const Finding& other) {
               return other.signature.kind == Kind::crash && is_valid_data(other.signature.input) &&
                      command_of(other.signature) == command && other.change == finding.change &&
                      fault_of(other).crashes_like(fault_of(finding));
             });
    });
  }

  bool crashes(const Case& source) {
    return runner_.run(source, kCarefully, Comparison{subject_}).has_failure();
  }

  // A bug that cannot be tried counts as reachable.
  BugExposure exposure_of(const Finding& finding) {
    const Signature& signature = finding.signature;
    const bool can_be_tried = !target().is_shared() && finding.evidence.confirmed;
    if (finding.needs && finding.advisory == kHugeElementAdvisory) {
      return {*finding.needs,
              "",
              {of_clients().stopgaps().changing_setting(
                  {"Set proto-max-bulk-len below 2gb, so that the server rejects elements of 2 GiB "
                   "or more."},
                  "proto-max-bulk-len", clients_.bulk_limit, "2047mb")}};
    }
    if (can_be_tried && signature.field == kPastAclField) {
      return of_acl_bypass(command_of(signature));
    }
    if (finding.evidence.has_case()) {
      const Case& trigger = finding.evidence.shown_by.content;
      return can_be_tried && signature.kind == Kind::crash ? of_crash(finding)
                                                           : BugExposure{{commands_of(trigger)}};
    }
    return signature.command.empty() ? BugExposure{}
                                     : BugExposure{Needs{.commands = {signature.command}}};
  }

  BugExposure of_crash(const Finding& finding) {
    const Signature& signature = finding.signature;
    Case trigger = finding.evidence.shown_by.content;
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
    const bool stores = needs_raw_value(trigger, signature);
    if (!sets_sparse_limit(trigger)) {
      return of_clients().of_crash({trigger, stores, commands_that_crash_like(finding)},
                                   {commands_of(trigger)});
    }
    const LimitRange range = measure_limit_range(runner_, subject_, trigger, signature);
    trigger = range.without_stored_value.value_or(trigger);
    BugExposure exposure{
        {commands_of(trigger), {"hll-sparse-max-bytes " + range.text()}, range.includes_own}};
    const bool default_is_safe = !contains(range.limits, hll::kDefaultSparseLimit);
    if (range.includes_own) {
      exposure = of_clients().of_crash(
          {trigger, stores && !range.without_stored_value, commands_that_crash_like(finding)},
          exposure.needs);
    }
    if (!range.includes_own) {
      exposure.remedies = {
          {fmt::format(
               "Leave hll-sparse-max-bytes at {}, and let only administrators run CONFIG SET.",
               facts.sparse_limit),
           !crashes(with_sparse_limit(trigger, facts.sparse_limit))}};
    } else if (exposure.needs.is_reachable && default_is_safe) {
      exposure.remedies = {of_clients().stopgaps().changing_setting(
          {"Set hll-sparse-max-bytes to its default value. All commands keep working.",
           !crashes(with_sparse_limit(trigger, hll::kDefaultSparseLimit))},
          "hll-sparse-max-bytes", std::to_string(facts.sparse_limit),
          std::to_string(hll::kDefaultSparseLimit))};
    }
    return exposure;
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
      exposure.title =
          fmt::format("{} lets a user {} outside its ACL key patterns{}", command, seen.text(),
                      says_its_limit ? ", but not read or change existing HyperLogLogs" : "");
      exposure.needs.spares_sets = is_harmless;
      exposure.fixed_in = is_published ? kLoneKeyFix : "";
    }
    return exposure;
  }

  CaseRunner runner_;
  std::size_t subject_;
  const Clients& clients_;
  Traffic* traffic_;
  const RunContext& context_;
  const Report& report_;
  std::optional<ClientExposure> of_clients_;
};

}  // namespace

void measure_exposure(const CaseRunner& runner, std::span<const Clients> clients, Traffic* traffic,
                      const RunContext& context, Upgrade& upgrade) {
  context.progress->show("Checking who can trigger each bug", 0, 1);
  Report& report = upgrade.report;
  ExposureMeter on_old(runner, kFrom, clients[kFrom], traffic, context, report);
  ExposureMeter on_new(runner, kTo, clients[kTo], traffic, context, report);
  for (auto* findings : {&report.findings, &report.warnings}) {
    for (Finding& finding : *findings) {
      report.attempt("Which clients can trigger some of the bugs", [&] {
        const bool is_shared = finding.change == Change::remains && finding.targets.size() > 1;
        const bool needs_old = finding.change.value_or(Change::fixes) == Change::fixes ||
                               (is_shared && is_hidden_by_a_new_crash(finding, report));
        (needs_old ? on_old : on_new).measure(finding);
        if (is_shared && !needs_old && has_stopgap(finding)) {
          on_old.add_stopgaps(finding);
        }
      });
    }
  }
}

}  // namespace hllcheck::conformance
