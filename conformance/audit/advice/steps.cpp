#include <fmt/format.h>

#include <algorithm>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"
#include "harness/triage/vulnerabilities.hpp"

namespace hllcheck::conformance {
namespace {

// The evidence has the remedies of every finding.
constexpr std::size_t kMostRemedySteps = 7;

class Steps {
 public:
  explicit Steps(const Upgrade& upgrade) : upgrade_(upgrade) {}

  void add(const std::string& text) {
    if (!contains(all_, text)) {
      all_.push_back(text);
    }
  }

  // Of each cause that it `picks`, `count` remedies from the place `first`.
  void add_remedies(const std::function<bool(const Finding&)>& picks, std::size_t first,
                    std::size_t count) {
    for (const std::span<const Finding> cause : causes_in(upgrade_.report.findings)) {
      const std::vector<Remedy>& remedies = cause.front().remedies;
      for (std::size_t at = first; picks(cause.front()) && at < first + count &&
                                   at < remedies.size() && all_.size() < kMostRemedySteps;
           ++at) {
        add(remedy_text(remedies[at]));
      }
    }
  }

  void add_the_upgrade(bool has_read_keys) {
    if (!has_read_keys) {
      add("Check your stored values first: hllcheck scan BACKUP.");
    }
    if (!upgrade_.ways_that(Result::failed, false).empty()) {
      add(fmt::format("Keep a backup that {} made.", upgrade_.old_version.role));
    }
    for (const Finding& warning : upgrade_.report.warnings) {
      if (warning.signature.kind == Kind::migration && warning.remedies.size() > 1) {
        add("To roll back: " + remedy_text(warning.remedies.back()));
      }
    }
    const std::string least = release_with_every_fix(upgrade_.new_version.release);
    const bool names_a_release =
        std::ranges::any_of(upgrade_.report.findings, [](const Finding& one) {
          return !one.advisory.empty() && needs_action(one) && one.change != Change::fixes;
        });
    if (!names_a_release) {
      add(fmt::format("Move to {}{}.", upgrade_.new_version.role,
                      least.empty() ? ""
                                    : fmt::format(", or better to the newest release: {} is the "
                                                  "first with every published fix",
                                                  least)));
    }
    if (upgrade_.cannot_replicate_back) {
      add(fmt::format(
          "Never make a server of {} a replica of the new one, as Sentinel and Cluster do with an "
          "old primary after a failover. It cannot load what it is sent, and can lose its own data "
          "in trying.",
          upgrade_.old_version.role));
    }
  }

  std::vector<std::string> take() && { return std::move(all_); }

 private:
  const Upgrade& upgrade_;
  std::vector<std::string> all_;
};

}  // namespace

bool forbids_the_upgrade(const Finding& finding, const Upgrade& upgrade) {
  if (finding.change == Change::fixes || finding.change == Change::remains ||
      !is_in_reach(finding) || is_by_design(finding)) {
    return false;
  }
  if (finding.signature.kind == Kind::migration) {
    return !finding.needs && upgrade.ways_that(Result::passed, true).empty();
  }
  return !finding.is_of_stored_key() && finding.severity <= Severity::high;
}

std::vector<std::string> steps_for(const Upgrade& upgrade, bool has_read_keys) {
  const Advice advice = upgrade.decision.advice;
  const auto is_critical = [](const Finding& one) { return one.severity == Severity::critical; };
  const auto stays_critical = [&](const Finding& one) {
    return is_critical(one) && one.change == Change::remains;
  };
  Steps steps(upgrade);
  if (advice == Advice::hold) {
    steps.add_remedies([&](const Finding& one) { return forbids_the_upgrade(one, upgrade); }, 0, 1);
  } else if (advice == Advice::unknown) {
    steps.add("Mend what kept a part from being examined, and run the audit again.");
  }
  steps.add_remedies(stays_critical, 0, 3);
  if (advice != Advice::hold) {
    steps.add_remedies([&](const Finding& one) { return needs_action(one) && is_critical(one); }, 0,
                       1);
    steps.add_remedies([](const Finding& one) { return one.signature.kind == Kind::migration; }, 0,
                       2);
    steps.add_remedies([](const Finding& one) { return needs_action(one) && is_in_reach(one); }, 0,
                       1);
    steps.add_remedies(needs_action, 0, 1);
  }
  if (advice < Advice::unknown) {
    steps.add_the_upgrade(has_read_keys);
  }
  // The first remedy of a bug that the upgrade closes is the upgrade.
  steps.add_remedies(
      [&](const Finding& one) { return is_critical(one) && one.change == Change::fixes; }, 1, 2);
  if (advice < Advice::unknown) {
    steps.add("After the move, see that every key arrived: hllcheck compare OLD NEW.");
  }
  return std::move(steps).take();
}

}  // namespace hllcheck::conformance
