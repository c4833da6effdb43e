#include <fmt/format.h>

#include "conformance/audit/parts.hpp"
#include "conformance/audit/upgrade/change.hpp"
#include "conformance/data/source/open_source.hpp"
#include "conformance/data/value/findings.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kLargestValueTried = 64 << 20;

}  // namespace

bool audit_user_data(CaseRunner runner, const DataSource& source, const AuditOptions& options,
                     std::span<Upgrade> upgrades,
                     const std::function<void(const StoredValue&)>& also_visit) {
  KeyTrials trials(std::move(runner));
  std::vector<KeyFindings> findings(upgrades.size(), KeyFindings(options.most_keys));
  std::vector<std::uint64_t> changed(upgrades.size());
  std::uint64_t tried = 0;
  std::uint64_t left_out = 0;
  const std::string& name = source->about.name;
  const auto try_value = [&](const StoredValue& stored) {
    const std::vector<Finding> bugs = findings_of(diagnose(stored));
    const bool was_run = stored.is_whole() && trials.run(stored.bytes);
    ++(was_run ? tried : left_out);
    also_visit(stored);
    for (std::size_t i = 0; i < upgrades.size(); ++i) {
      for (Finding bug : bugs) {
        bug.change = change_of(kOnBoth);  // an upgrade fixes no key
        bug.targets = {name};
        place_finding(bug, stored, name);
        findings[i].add(std::move(bug), stored.node);
      }
      if (std::optional<Finding> finding = was_run ? trials.judge(upgrades[i]) : std::nullopt) {
        place_finding(*finding, stored, name);
        findings[i].add(std::move(*finding), stored.node);
        ++changed[i];
      }
    }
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
  if (left_out > 0) {
    common.add_gap(
        {counted(left_out, "value") + " of yours", "over 64 MiB, or a target does not take it"});
  } else if (tried == 0 && common.gaps.empty()) {
    common.add_gap(
        {"Your own keys", fmt::format("{} has no HyperLogLog{}", name,
                                      options.data.match.empty() ? "" : " that matches --match")});
  }
  for (std::size_t i = 0; i < upgrades.size(); ++i) {
    Report& report = upgrades[i].report;
    const Sameness otherwise = common.gaps.empty() ? Sameness::unchanged : Sameness::unknown;
    report.verdict.push_back(
        answer_of("data", "Your own keys", changed[i] > 0 ? Sameness::changed : otherwise,
                  fmt::format("{} of {} in {}", changed[i], counted(tried, "HyperLogLog"), name)));
    report.counts["hll_keys"] = tried;
    findings[i].move_to(report);
    report.take_in(common);
  }
  return tried > 0;
}

}  // namespace hllcheck::conformance
