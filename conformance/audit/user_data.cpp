#include "conformance/audit/user_data.hpp"

#include <fmt/format.h>

#include "conformance/audit/key_trial.hpp"
#include "conformance/scan/diagnosis.hpp"
#include "conformance/scan/key_findings.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kLargestValueTried = 64 << 20;

}  // namespace

void audit_user_data(CaseRunner runner, const DataSource& source, const SourceOptions& options,
                     std::size_t most_keys, std::span<Move> moves, Progress& progress) {
  KeyTrials trials(std::move(runner));
  std::vector<KeyFindings> findings(moves.size(), KeyFindings(most_keys));
  std::vector<std::uint64_t> changed(moves.size());
  std::uint64_t tried = 0;
  std::uint64_t left_out = 0;
  Reading reading =
      read_values(source, options, kLargestValueTried, progress, [&](const StoredValue& stored) {
        const std::vector<Finding> faults = diagnose(stored).findings;
        const bool was_run = stored.size == stored.bytes.size() && trials.run(stored.bytes);
        ++(was_run ? tried : left_out);
        for (std::size_t i = 0; i < moves.size(); ++i) {
          for (Finding fault : faults) {
            fault.change = Change::remains;  // an upgrade mends no key
            fault.targets = {source.about.name};
            findings[i].add(std::move(fault));
          }
          if (std::optional<Finding> finding = was_run ? trials.judge(moves[i]) : std::nullopt) {
            finding->evidence.key = {stored.key, stored.database};
            findings[i].add(std::move(*finding));
            ++changed[i];
          }
        }
      });
  if (left_out > 0) {
    reading.gaps.push_back(
        {counted(left_out, "value") + " of yours", "over 64 MiB, or a target does not take it"});
  }
  for (std::size_t i = 0; i < moves.size(); ++i) {
    Report& report = moves[i].report;
    const Sameness otherwise = reading.gaps.empty() ? Sameness::unchanged : Sameness::unknown;
    report.verdict.push_back(
        answer_of("data", "Your own keys", changed[i] > 0 ? Sameness::changed : otherwise,
                  fmt::format("{} of {} in {}", changed[i], counted(tried, "HyperLogLog"),
                              source.about.name)));
    report.counts["hll_keys"] = tried;
    findings[i].move_to(report);
    report.take_in({.gaps = reading.gaps, .not_tested = reading.doubts});
  }
}

}  // namespace hllcheck
