#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// Any further remedies are left to the evidence.
constexpr std::size_t kMostRemedySteps = 7;

void add_step(std::vector<Item>& steps, Item step) {
  if (!contains(mapped(steps, &Item::text), step.text)) {
    step.tone = Tone::plain;
    steps.push_back(std::move(step));
  }
}

std::string upgrade_step(const Upgrade& upgrade) {
  const std::string& to = upgrade.new_version.role;
  for (const Finding& finding : upgrade.report.findings) {
    if (!finding.fixed_in.empty() && needs_action(finding) && finding.change != Change::fixes) {
      return fmt::format(
          "Upgrade to {}. If you can, audit and upgrade to {} instead, which fixes {}.", to,
          finding.fixed_in, is_new_risk(finding) ? "both bugs" : "the ACL bypass as well");
    }
  }
  const std::string least = release_with_every_fix(upgrade.new_version.release);
  const std::string better =
      " If you can, use " + least +
      " or later instead, which fixes all published HyperLogLog memory bugs.";
  return "Upgrade to " + to + "." + (least.empty() ? "" : better);
}

// The steps before the upgrade, the upgrade itself, and those after it.
void add_upgrade_steps(std::vector<Item>& steps, const Upgrade& upgrade) {
  const std::string& from = upgrade.old_version.role;
  const std::string& to = upgrade.new_version.role;
  const std::vector<std::string> scan{"hllcheck scan BACKUP"};
  if (!upgrade.has_tried_keys && !contains(mapped(steps, &Item::commands), scan)) {
    add_step(steps, {"Before the upgrade, check a backup (an RDB file) for damaged values:", scan});
  }
  if (!upgrade.methods_that(Result::failed, false).empty()) {
    add_step(steps, "Keep a backup from " + from + ", in case you must roll back.");
  }
  for (const Finding& warning : upgrade.report.warnings) {
    if (warning.signature.kind == Kind::migration && warning.remedies.size() > 1) {
      add_step(steps, "To roll back: " + remedy_item(warning.remedies.back()).text);
    }
  }
  if (upgrade.cannot_replicate_back) {
    add_step(
        steps,
        fmt::format("Never make {} a replica of {}. It cannot load the data, and can "
                    "lose its own. Sentinel and Cluster do this to an old primary "
                    "after a failover, so plan to shut the old primary down when you fail over.",
                    from, to));
  }
  const bool names_a_release = std::ranges::any_of(upgrade.report.findings, [](const Finding& one) {
    return !one.advisory.empty() && needs_action(one) && one.change != Change::fixes;
  });
  if (!names_a_release) {
    add_step(steps, upgrade_step(upgrade));
  }
  if (const Section stopgaps = stopgap_section(upgrade, true); !stopgaps.rest.empty()) {
    add_step(steps, fmt::format("Before clients use {}, follow \"{}\" below.", to, stopgaps.title));
  }
  add_step(steps,
           {"After the upgrade, check that every key arrived. OLD and NEW are backups or servers:",
            {"hllcheck compare OLD NEW"}});
}

}  // namespace

std::vector<Item> steps_for(const Upgrade& upgrade) {
  const Advice advice = upgrade.decision.advice;
  std::vector<Item> steps;
  // For each bug that `picks` accepts, adds the first `count` remedies that are not stopgaps.
  const auto add_from = [&](std::size_t count, const auto& picks) {
    for (const std::span<const Finding> cause : bugs_in(upgrade.report.findings)) {
      const std::vector<Remedy> remedies = filtered(cause.front().remedies, [&](const Remedy& one) {
        return picks(cause.front()) && !one.stopgap;
      });
      for (std::size_t at = 0;
           at < std::min(count, remedies.size()) && steps.size() < kMostRemedySteps; ++at) {
        Item step = remedy_item(remedies[at]);
        if (cause.front().is_of_stored_key() && step.commands.empty()) {
          step.text.insert(0, "For " + keys_text(cause) + ": ");
        }
        // The first remedy names the methods that work. The second makes another method work.
        if (at > 0 && cause.front().signature.kind == Kind::migration && !cause.front().needs) {
          step.text.insert(0, "Only if you prefer one of the methods that failed: ");
        }
        add_step(steps, std::move(step));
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
    add_step(steps,
             "Fix each problem that is marked \"Not examined\" above, then run the audit again.");
  }
  add_from(1, [](const Finding& one) { return needs_action(one) && is_critical(one); });
  add_from(2, [](const Finding& one) { return one.signature.kind == Kind::migration; });
  add_from(1, [](const Finding& one) { return needs_action(one) && one.is_of_stored_key(); });
  add_from(2, [](const Finding& one) { return needs_action(one) && one.is_of_stored_key(); });
  add_from(1, needs_action);
  if (advice != Advice::unknown) {
    add_upgrade_steps(steps, upgrade);
  }
  return steps;
}

}  // namespace hllcheck::conformance
