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

void audit_user_data(CaseRunner runner, const DataSource& source, const SourceOptions& options,
                     std::size_t most_keys, std::span<Move> moves, Progress& progress,
                     const std::function<void(const StoredValue&)>& also_visit) {
  KeyTrials trials(std::move(runner));
  std::vector<KeyFindings> findings(moves.size(), KeyFindings(most_keys));
  std::vector<std::uint64_t> changed(moves.size());
  std::uint64_t tried = 0;
  std::uint64_t left_out = 0;
  const std::string& name = source->about.name;
  const auto try_value = [&](const StoredValue& stored) {
    const std::vector<Finding> bugs = findings_of(diagnose(stored));
    const bool was_run = stored.is_whole() && trials.run(stored.bytes);
    ++(was_run ? tried : left_out);
    also_visit(stored);
    for (std::size_t i = 0; i < moves.size(); ++i) {
      for (Finding bug : bugs) {
        bug.change = change_of(kOnBoth);  // an upgrade mends no key
        bug.targets = {name};
        place_finding(bug, stored, name);
        findings[i].add(std::move(bug), stored.node);
      }
      if (std::optional<Finding> finding = was_run ? trials.judge(moves[i]) : std::nullopt) {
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
      source->read({try_value, kLargestValueTried}, reading, progress);
    });
  } catch (
      const InputError& error) {  // too late to refuse it: the audit's other results would be lost
    common.add_gap({"The rest of " + name, error.what()});
  }
  add_reading(common, reading);
  if (!options.match.empty()) {
    common.not_tested.push_back("Keys that do not match " + quote(options.match) + ".");
  }
  if (left_out > 0) {
    common.add_gap(
        {counted(left_out, "value") + " of yours", "over 64 MiB, or a target does not take it"});
  }
  for (std::size_t i = 0; i < moves.size(); ++i) {
    Report& report = moves[i].report;
    const Sameness otherwise = common.gaps.empty() ? Sameness::unchanged : Sameness::unknown;
    report.verdict.push_back(
        answer_of("data", "Your own keys", changed[i] > 0 ? Sameness::changed : otherwise,
                  fmt::format("{} of {} in {}", changed[i], counted(tried, "HyperLogLog"), name)));
    report.counts["hll_keys"] = tried;
    findings[i].move_to(report);
    report.take_in(common);
  }
}

}  // namespace hllcheck::conformance
