#include "conformance/audit/user_data.hpp"

#include <fmt/format.h>

#include "conformance/audit/interpret.hpp"
#include "conformance/conform/exam.hpp"
#include "conformance/scan/key_findings.hpp"
#include "conformance/scan/reader.hpp"
#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kLargestValueTried = 64 << 20;

std::string outcome_of_step(const Transcript& transcript, std::size_t step) {
  return step < transcript.replies.size() ? show(transcript.replies[step])
                                          : transcript.failure.value_or(Failure{}).detail;
}

std::optional<Finding> first_change(const Trial& trial) {
  const Transcript& from = trial.observations[kFrom].transcript;
  const Transcript& to = trial.observations[kTo].transcript;
  const std::size_t answered = std::min(from.replies.size(), to.replies.size());
  std::size_t step = 0;
  while (step < answered && (from.replies[step] == to.replies[step] ||
                             (from.replies[step].is_error() && to.replies[step].is_error()))) {
    ++step;
  }
  if (to.failure) {
    step = std::min(to.replies.size(), trial.plan.exchanges.size() - 1);
  } else if (step == trial.plan.exchanges.size()) {
    return std::nullopt;
  }
  const std::string command = label_of(trial.plan.exchanges[step].command);
  Finding finding{.signature = {Kind::data},
                  .change = Change::changes,
                  .expected = {"FROM", fmt::format("{} {}", command, outcome_of_step(from, step))},
                  .actual = {"TO", outcome_of_step(to, step)}};
  if (to.failure) {
    finding.given_id = "data.kills";
    finding.title = "A key of yours brings TO down";
    finding.severity = Severity::critical;
    finding.change = from.failure ? Change::remains : Change::breaks;
  } else if (step < answered && !from.replies[step].is_error() && !to.replies[step].is_error()) {
    finding.given_id = "data.count-changes";
    finding.title = "A key of yours gets another count";
  } else {
    finding.given_id = "data.acceptance-changes";
    finding.title = "A key of yours is refused by one version only";
    finding.severity = Severity::medium;
  }
  return finding;
}

}  // namespace

bool audit_user_data(Bench bench, const DataSource& source, const SourceOptions& options,
                     std::size_t most_keys, Report& report, Progress& progress) {
  // A union is counted from the registers, whatever is cached.
  const Case uses =
      case_of("PFMERGE d k; PFCOUNT k k; PFCOUNT k; PFADD k a; PFADD k element(0,33); PFCOUNT k");
  bench.set_reading_back(false);
  KeyFindings findings(most_keys);
  std::uint64_t tried = 0;
  std::uint64_t left_out = 0;
  Reading reading =
      read_values(source, options, kLargestValueTried, progress, [&](const StoredValue& stored) {
        Case whole{{Step{"SET", "k", stored.bytes}}};
        whole.add_all(uses);
        Trial trial = bench.prepare(whole);
        if (stored.size != stored.bytes.size() || bench.obstacle_to(trial.plan)) {
          ++left_out;
          return;
        }
        ++tried;
        bench.run(trial, {});
        if (std::optional<Finding> finding = first_change(trial)) {
          finding->key = stored.key;
          finding->database = stored.database;
          findings.add(std::move(*finding));
        }
      });
  if (left_out > 0) {
    reading.gaps.push_back(counted(left_out, "value") +
                           " of yours: over 64 MiB, or in a format that a target does not take.");
  }
  const bool is_whole = reading.gaps.empty();
  const char* without_change = is_whole ? "unchanged" : "unknown";
  report.verdict.push_back({"data", "Your own keys",
                            findings.total() > 0 ? "changed" : without_change,
                            fmt::format("{} of {} in {}", findings.total(),
                                        counted(tried, "HyperLogLog"), source.about.name),
                            is_whole && findings.total() == 0});
  report.counts["hll_keys"] = tried;
  findings.move_to(report);
  for (const std::vector<std::string>* lines : {&reading.gaps, &reading.doubts}) {
    report.not_tested.insert(report.not_tested.end(), lines->begin(), lines->end());
  }
  return is_whole;
}

}  // namespace hllcheck
