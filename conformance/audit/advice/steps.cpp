#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// Any further remedies are left to the evidence.
constexpr std::size_t kMostRemedySteps = 7;

// The steps before the move, the move itself, and a warning about afterwards.
void add_upgrade_steps(std::vector<std::string>& steps, const Upgrade& upgrade,
                       bool has_read_keys) {
  if (!has_read_keys) {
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
  const std::string least = release_with_every_fix(upgrade.new_version.release);
  const bool names_a_release = std::ranges::any_of(upgrade.report.findings, [](const Finding& one) {
    return !one.advisory.empty() && needs_action(one) && one.change != Change::fixes;
  });
  if (!names_a_release) {
    const std::string better =
        ", or better to the newest release: " + least + " is the first with every published fix";
    add_once(steps, "Move to " + upgrade.new_version.role + (least.empty() ? "" : better) + ".");
  }
  if (upgrade.cannot_replicate_back) {
    add_once(
        steps,
        "Never make a server of " + upgrade.old_version.role +
            " a replica of the new one, as Sentinel and Cluster do with an old primary after a "
            "failover. It cannot load what it is sent, and can lose its own data in trying.");
  }
}

}  // namespace

bool forbids_the_upgrade(const Finding& finding, const Upgrade& upgrade) {
  if (finding.change == Change::fixes || finding.change == Change::remains ||
      !is_reachable(finding) || is_by_design(finding)) {
    return false;
  }
  if (finding.signature.kind == Kind::migration) {
    return !finding.needs && upgrade.methods_that(Result::passed, true).empty();
  }
  return !finding.is_of_stored_key() && finding.severity <= Severity::high;
}

std::vector<std::string> steps_for(const Upgrade& upgrade, bool has_read_keys) {
  const Advice advice = upgrade.decision.advice;
  std::vector<std::string> steps;
  // For each cause that `picks` accepts, adds `count` remedies from the index `first`.
  const auto add_from = [&](std::size_t first, std::size_t count, const auto& picks) {
    for (const std::span<const Finding> cause : causes_in(upgrade.report.findings)) {
      const std::vector<Remedy>& remedies = cause.front().remedies;
      const std::size_t end = picks(cause.front()) ? std::min(first + count, remedies.size()) : 0;
      for (std::size_t at = first; at < end && steps.size() < kMostRemedySteps; ++at) {
        add_once(steps, remedy_text(remedies[at]));
      }
    }
  };
  if (advice == Advice::hold) {
    add_from(0, 1, [&](const Finding& one) { return forbids_the_upgrade(one, upgrade); });
  } else if (advice == Advice::unknown) {
    add_once(steps, "Fix the errors under \"Not examined\", then run the audit again.");
  }
  add_from(0, 3,
           [](const Finding& one) { return is_critical(one) && one.change == Change::remains; });
  if (advice != Advice::hold) {
    add_from(0, 1, [](const Finding& one) { return needs_action(one) && is_critical(one); });
    add_from(0, 2, [](const Finding& one) { return one.signature.kind == Kind::migration; });
    add_from(0, 1, [](const Finding& one) { return needs_action(one) && is_reachable(one); });
    add_from(0, 1, needs_action);
  }
  if (advice < Advice::unknown) {
    add_upgrade_steps(steps, upgrade, has_read_keys);
  }
  // The first remedy for a bug that the upgrade fixes is the upgrade itself, so it is skipped.
  add_from(1, 2,
           [](const Finding& one) { return is_critical(one) && one.change == Change::fixes; });
  if (advice < Advice::unknown) {
    add_once(steps, "After the move, see that every key arrived: hllcheck compare OLD NEW.");
  }
  return steps;
}

}  // namespace hllcheck::conformance
