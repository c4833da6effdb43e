#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// Any further remedies are left to the evidence.
constexpr std::size_t kMostRemedySteps = 7;

std::string upgrade_step(const Upgrade& upgrade) {
  const std::string& to = upgrade.new_version.role;
  for (const Finding& finding : upgrade.report.findings) {
    if (!finding.fixed_in.empty() && needs_action(finding) && finding.change != Change::fixes) {
      return fmt::format("Upgrade to {}. Better still, audit and upgrade to {}, which fixes {}.",
                         to, finding.fixed_in,
                         is_new_risk(finding) ? "both bugs" : "the ACL bypass as well");
    }
  }
  const std::string least = release_with_every_fix(upgrade.new_version.release);
  const std::string better =
      ", or better to the newest release: " + least + " is the first with every published fix";
  return "Upgrade to " + to + (least.empty() ? "" : better) + ".";
}

// The steps before the upgrade, the upgrade itself, and those after it.
void add_upgrade_steps(std::vector<std::string>& steps, const Upgrade& upgrade) {
  if (!upgrade.has_tried_keys) {
    add_once(steps, "Check your stored values first: hllcheck scan BACKUP.");
  }
  if (!upgrade.methods_that(Result::failed, false).empty()) {
    add_once(steps, "Keep a backup that " + upgrade.old_version.role + " made.");
  }
  for (const Finding& warning : upgrade.report.warnings) {
    if (warning.signature.kind == Kind::migration && warning.remedies.size() > 1) {
      add_once(steps, "To roll back: " + remedy_text(warning.remedies.back()));
    }
  }
  const bool names_a_release = std::ranges::any_of(upgrade.report.findings, [](const Finding& one) {
    return !one.advisory.empty() && needs_action(one) && one.change != Change::fixes;
  });
  if (!names_a_release) {
    add_once(steps, upgrade_step(upgrade));
  }
  if (const Section stopgaps = stopgap_section(upgrade, true); !stopgaps.rest.empty()) {
    add_once(steps, fmt::format("Before clients use {}, follow \"{}\" below.",
                                upgrade.new_version.role, stopgaps.title));
  }
  if (upgrade.cannot_replicate_back) {
    add_once(
        steps,
        "Never make a server of " + upgrade.old_version.role +
            " a replica of the new one, as Sentinel and Cluster do with an old primary after a "
            "failover. It cannot load what it is sent, and can lose its own data in trying.");
  }
  add_once(steps, "After the upgrade, check that every key arrived: hllcheck compare OLD NEW.");
}

}  // namespace

std::vector<std::string> steps_for(const Upgrade& upgrade) {
  const Advice advice = upgrade.decision.advice;
  std::vector<std::string> steps;
  // For each cause that `picks` accepts, adds the first `count` remedies that are no stopgaps.
  const auto add_from = [&](std::size_t count, const auto& picks) {
    for (const std::span<const Finding> cause : causes_in(upgrade.report.findings)) {
      const std::vector<Remedy> remedies = filtered(cause.front().remedies, [&](const Remedy& one) {
        return picks(cause.front()) && !one.stopgap;
      });
      for (std::size_t at = 0; at < std::min(count, remedies.size()); ++at) {
        if (steps.size() < kMostRemedySteps) {
          add_once(steps, remedy_text(remedies[at]));
        }
      }
    }
  };
  if (advice == Advice::hold) {
    add_from(1, [&](const Finding& one) { return forbids_the_upgrade(one, upgrade); });
    add_from(1,
             [](const Finding& one) { return is_critical(one) && one.change == Change::remains; });
    return steps;
  }
  if (advice == Advice::unknown) {
    add_once(steps, "Fix the errors under \"Not examined\", then run the audit again.");
  }
  add_from(1, [](const Finding& one) { return needs_action(one) && is_critical(one); });
  add_from(2, [](const Finding& one) { return one.signature.kind == Kind::migration; });
  add_from(1, needs_action);
  if (advice != Advice::unknown) {
    add_upgrade_steps(steps, upgrade);
  }
  return steps;
}

}  // namespace hllcheck::conformance
